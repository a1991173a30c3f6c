"""The images and charts of the releases 2025.10 and 2026.3. They are Nebari's, and never change."""

_AUTOSCALER = "https://kubernetes.github.io/autoscaler"
_CODECENTRIC = "https://codecentric.github.io/helm-charts"
_GRAFANA = "https://grafana.github.io/helm-charts"
_ROOK = "https://charts.rook.io/release"
# Bitnami's current index no longer lists these versions.
_BITNAMI_ARCHIVE = (
    "https://raw.githubusercontent.com/bitnami/charts/"
    "defb094c658024e4aa8245622dab202874880cbc/bitnami"
)

_CHARTS = {
    "argo-workflows": ("https://argoproj.github.io/argo-helm", "argo-workflows", "0.22.9"),
    "calico": ("https://docs.tigera.io/calico/charts", "tigera-operator", "v3.31.7"),
    "jupyterhub": ("https://jupyterhub.github.io/helm-chart/", "jupyterhub", "4.2.0"),
    "kuberhealthy": (
        "https://kuberhealthy.github.io/kuberhealthy/helm-repos",
        "kuberhealthy",
        "100",
    ),
    "loki": (_GRAFANA, "loki", "5.43.3"),
    "minio": (_BITNAMI_ARCHIVE, "minio", "6.7.4"),
    "postgresql": (_BITNAMI_ARCHIVE, "postgresql", "10.13.12"),
    "prometheus": (
        "https://prometheus-community.github.io/helm-charts",
        "kube-prometheus-stack",
        "58.4.0",
    ),
    "promtail": (_GRAFANA, "promtail", "6.15.5"),
    "redis": ("https://charts.bitnami.com/bitnami", "redis", "17.0.6"),
    "rook": (_ROOK, "rook-ceph", "v1.14.7"),
    "rook-cluster": (_ROOK, "rook-ceph-cluster", "v1.14.7"),
}

# Nebari published no images for 2026.3, so both releases default to these.
NEBARI_IMAGE_TAG = "2025.10.1"

_IMAGES = {
    "busybox": "busybox:1.36",
    "ceph": "quay.io/ceph/ceph:v18.2.2",
    "conda-store": "quansight/conda-store-server:2025.2.2",
    "dask-gateway": "ghcr.io/dask/dask-gateway-server:2022.4.0",
    "dask-worker": f"quay.io/nebari/nebari-dask-worker:{NEBARI_IMAGE_TAG}",
    "firewall": "quay.io/jupyterhub/k8s-network-tools:4.2.0",
    "forward-auth": "maxisme/traefik-forward-auth:sha-a98e568",
    "git": "docker.io/bitnamilegacy/git:2.51.0-debian-12-r0",
    "git-sync": "k8s.gcr.io/git-sync:v3.1.5",
    "gke-pause": "gcr.io/google-containers/pause:2.0",
    "http-check": "kuberhealthy/http-check:v1.5.0",
    "jupyterhub": f"quay.io/nebari/nebari-jupyterhub:{NEBARI_IMAGE_TAG}",
    "jupyterlab": f"quay.io/nebari/nebari-jupyterlab:{NEBARI_IMAGE_TAG}",
    "keycloak-database": "docker.io/bitnamilegacy/postgresql:17.6.0-debian-12-r4",
    "metallb-controller": "quay.io/metallb/controller:v0.12.1",
    "metallb-speaker": "quay.io/metallb/speaker:v0.12.1",
    "minio": "docker.io/bitnamilegacy/minio:2021.4.22",
    "nfs-server": "quay.io/nebari/volume-nfs:0.8-repack",
    "nvidia-device-plugin": "nvidia/k8s-device-plugin:1.11",
    "postgresql": "docker.io/bitnamilegacy/postgresql:11.14.0",
    "redis": "docker.io/bitnamilegacy/redis:7.0.4-debian-11-r4",
    "registry-login": "alpine/k8s:1.34.1",
    "restic": "restic/restic:0.18.1",
    "ssh": "quay.io/jupyterhub-ssh/ssh:0.0.1-0.dev.git.149.he5107a4",
    "traefik": "traefik:v2.11.55",
    "user-init": "busybox:1.31",
    "workflow-controller": f"quay.io/nebari/nebari-workflow-controller:{NEBARI_IMAGE_TAG}",
}


CHARTS_2025 = {
    **_CHARTS,
    "autoscaler": (_AUTOSCALER, "cluster-autoscaler", "9.19.0"),
    "keycloak": (_CODECENTRIC, "keycloak", "15.0.2"),
}
CHARTS_2026 = {
    **_CHARTS,
    "autoscaler": (_AUTOSCALER, "cluster-autoscaler", "9.52.1"),
    "keycloak": (_CODECENTRIC, "keycloakx", "7.1.3"),
    "keycloak-database": ("oci://registry-1.docker.io/bitnamicharts", "postgresql", "18.0.15"),
}
IMAGES_2025 = {**_IMAGES, "keycloak": "quay.io/keycloak/keycloak:15.0.2"}
IMAGES_2026 = {**_IMAGES, "keycloak": "quay.io/keycloak/keycloak:26.4.7"}

# What an adopted deployment goes on running until `repot upgrade harden`.
NEBARI_IMAGES = {
    "git": "bitnami/git",
    "sftp": "quay.io/jupyterhub-ssh/sftp:0.0.1-0.dev.git.142.h402a3d6",
    "traefik": "traefik:2.9.1",
}

# Keycloak migrates its database as it starts, so a running one waits for that step too.
EARLIER_KEYCLOAK_26 = "quay.io/keycloak/keycloak:26.3.3"
# The chart's own default for Keycloak 26's database. Its major version can change at any pull.
UNPINNED_DATABASE = "docker.io/bitnami/postgresql:latest"
