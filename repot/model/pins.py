"""The version of every image and chart in the current software release.

Renovate updates this file, as `renovate.json` says. Keep each pin on one line, in its present form.
"""

# ruff: noqa: E501

# By the image's part in the platform.
IMAGES = {
    "argo-executor": "quay.io/argoproj/argoexec:v4.0.9-nonroot",
    "busybox": "docker.io/library/busybox:1.37.0",
    "conda-store": "docker.io/quansight/conda-store-server:2025.2.2",
    "dask-gateway": "ghcr.io/dask/dask-gateway-server:2026.3.0",
    "dask-worker": "quay.io/nebari/nebari-dask-worker:2025.10.1",
    "database": "docker.io/library/postgres:18.7-trixie",
    "firewall": "quay.io/jupyterhub/k8s-network-tools:4.4.5",
    "git": "registry.k8s.io/git-sync/git-sync:v4.7.1",
    "gke-pause": "registry.k8s.io/pause:3.10",
    "jupyterhub": "quay.io/jupyterhub/k8s-hub:4.4.5",
    "jupyterlab": "quay.io/nebari/nebari-jupyterlab:2025.10.1",
    "keycloak": "quay.io/keycloak/keycloak:26.7.5",
    "kubectl": "registry.k8s.io/kubectl:v1.36.2",
    "metallb-controller": "quay.io/metallb/controller:v0.12.1",
    "metallb-speaker": "quay.io/metallb/speaker:v0.12.1",
    "nfs-server": "quay.io/nebari/volume-nfs:0.8-repack",
    "nvidia-device-plugin": "nvcr.io/nvidia/k8s-device-plugin:v0.20.1",
    "oauth2-proxy": "quay.io/oauth2-proxy/oauth2-proxy:v7.15.6",
    "pangeo": "quay.io/pangeo/pangeo-notebook:2026.01.30",
    "registry-login": "docker.io/alpine/k8s:1.34.1",
    "restic": "docker.io/restic/restic:0.18.1",
    "traefik": "docker.io/library/traefik:v3.7.20",
    "user-init": "docker.io/library/busybox:1.37.0",
    "valkey": "docker.io/valkey/valkey:9.1.2",
}

# The repository, name and version of each chart. A new version needs a row in `chart_images.py`.
CHARTS = {
    "alloy": ("https://grafana.github.io/helm-charts", "alloy", "1.11.1"),
    "argo-workflows": ("https://argoproj.github.io/argo-helm", "argo-workflows", "1.0.18"),
    "autoscaler": ("https://kubernetes.github.io/autoscaler", "cluster-autoscaler", "9.59.0"),
    "calico": ("https://docs.tigera.io/calico/charts", "tigera-operator", "v3.31.7"),
    "jupyterhub": ("https://jupyterhub.github.io/helm-chart/", "jupyterhub", "4.4.0"),
    "loki": ("https://grafana-community.github.io/helm-charts", "loki", "18.11.0"),
    "prometheus": ("https://prometheus-community.github.io/helm-charts", "kube-prometheus-stack", "88.5.3"),
}  # fmt: skip

# For each minor version of Kubernetes, the autoscaler that goes with it.
AUTOSCALERS = {
    "1.34": "registry.k8s.io/autoscaling/cluster-autoscaler:v1.34.5",
    "1.35": "registry.k8s.io/autoscaling/cluster-autoscaler:v1.35.2",
    "1.36": "registry.k8s.io/autoscaling/cluster-autoscaler:v1.36.1",
}

# The images that nobody maintains, and that nothing maintained can replace yet.
UNMAINTAINED = {
    "conda-store": "conda-store has had no release since February 2025.",
    "dask-worker": "Nebari's images are archived. Only they run conda-store's environments.",
    "jupyterlab": "Nebari's images are archived. Only they have conda-store's editor.",
    "metallb-controller": "Only a local cluster runs this old version of MetalLB.",
    "metallb-speaker": "Only a local cluster runs this old version of MetalLB.",
    "nfs-server": "The NFS server's image is archived with Nebari.",
}
