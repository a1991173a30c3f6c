"""Where each pinned chart takes the names of the images that it runs with our values."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from repot.model.images import mirrored, qualified
from repot.model.values import Values, merge_values, nested, value_at


@dataclass(frozen=True)
class ChartImage:
    """The place in a chart's values that names one image."""

    keys: tuple[str, ...]  # Those that spell the name. With none, `path` is the whole reference.
    path: str  # Dotted.
    default: str
    switch: str = ""  # The dotted path of a value that, when false, leaves the image unused.

    def reference(self, values: Values) -> str:
        given = value_at(values, self.path)
        if not self.keys:
            return str(given or self.default)
        name, _, tag = self.default.rpartition(":")
        fields = {**self._spelled(name), "tag": tag}
        fields |= {key: found for key in fields if (found := value_at(given, key))}
        digest = value_at(given, "digest")
        version = f"@{digest}" if digest else f":{fields['tag']}"
        return "/".join(str(fields[key]) for key in self.keys) + version

    def mirror_values(self, values: Values, mirror: str) -> Values:
        """Return the values that lead to the mirror.

        They leave the tag alone, which many charts work out for themselves.
        """
        if not self.keys:
            return nested(self.path, mirrored(self.reference(values), mirror))
        name = self.reference(values).rpartition(":")[0].partition("@")[0]
        return nested(self.path, self._spelled(mirrored(name, mirror)))

    def _spelled(self, name: str) -> dict[str, Any]:
        pieces = qualified(name).split("/", len(self.keys) - 1)
        return dict(zip(self.keys, pieces, strict=True))


class _OperatorImage(ChartImage):
    """An image that an operator starts. The values give only its registry, with a final slash."""

    def reference(self, values: Values) -> str:
        registry, _, rest = self.default.partition("/")
        return f"{value_at(values, self.path) or f'{registry}/'}{rest}"

    def mirror_values(self, values: Values, mirror: str) -> Values:
        return nested(self.path, f"{mirror}/{self.default.partition('/')[0]}/")


_split = partial(ChartImage, ("registry", "repository"))
_repository = partial(ChartImage, ("repository",))
_named = partial(ChartImage, ("name",))
_whole = partial(ChartImage, ())

# The tag in a row for which the chart pins none, so that our values must.
NOT_PINNED = ":latest"

_HUB, _SIG = "quay.io/jupyterhub", "registry.k8s.io/sig-storage"
_OPERATOR = "quay.io/prometheus-operator"

# By the chart's name and version.
CHART_IMAGES: dict[tuple[str, str], tuple[ChartImage, ...]] = {
    ("alloy", "1.11.1"): (_split("image", "grafana/alloy:v1.18.1"),),
    ("argo-workflows", "0.22.9"): (
        _split("controller.image", "quay.io/argoproj/workflow-controller:v3.4.4"),
        _split("executor.image", "quay.io/argoproj/argoexec:v3.4.4"),
        _split("server.image", "quay.io/argoproj/argocli:v3.4.4"),
    ),
    ("argo-workflows", "1.0.18"): (
        _split("controller.image", "quay.io/argoproj/workflow-controller:v4.0.6"),
        _split("executor.image", "quay.io/argoproj/argoexec:v4.0.6"),
        _split("server.image", "quay.io/argoproj/argocli:v4.0.6"),
    ),
    ("cluster-autoscaler", "9.19.0"): (
        _repository("image", "k8s.gcr.io/autoscaling/cluster-autoscaler:v1.23.0"),
    ),
    ("cluster-autoscaler", "9.52.1"): (
        _repository("image", "registry.k8s.io/autoscaling/cluster-autoscaler:v1.34.1"),
    ),
    ("cluster-autoscaler", "9.59.0"): (
        _repository("image", "registry.k8s.io/autoscaling/cluster-autoscaler:v1.35.0"),
    ),
    ("jupyterhub", "4.2.0"): (
        _named("hub.image", f"{_HUB}/k8s-hub:4.2.0"),
        _named("prePuller.hook.image", f"{_HUB}/k8s-image-awaiter:4.2.0"),
        _named("prePuller.pause.image", "registry.k8s.io/pause:3.10"),
        _named("proxy.chp.image", f"{_HUB}/configurable-http-proxy:4.6.3"),
        _named("scheduling.userPlaceholder.image", "registry.k8s.io/pause:3.10"),
        _named("scheduling.userScheduler.image", "registry.k8s.io/kube-scheduler:v1.30.11"),
        _named("singleuser.image", f"{_HUB}/k8s-singleuser-sample:4.2.0"),
        _named("singleuser.networkTools.image", f"{_HUB}/k8s-network-tools:4.2.0"),
    ),
    ("jupyterhub", "4.4.0"): (
        _named("hub.image", f"{_HUB}/k8s-hub:4.4.0"),
        _named("prePuller.hook.image", f"{_HUB}/k8s-image-awaiter:4.4.0"),
        _named("prePuller.pause.image", "registry.k8s.io/pause:3.10.1"),
        _named("proxy.chp.image", f"{_HUB}/configurable-http-proxy:5.2.0"),
        _named("scheduling.userPlaceholder.image", "registry.k8s.io/pause:3.10.1"),
        _named(
            "scheduling.userScheduler.image",
            "registry.k8s.io/kube-scheduler:v1.30.14",
            "scheduling.userScheduler.enabled",
        ),
        _named("singleuser.image", f"{_HUB}/k8s-singleuser-sample:4.4.0"),
        _named(
            "singleuser.networkTools.image",
            f"{_HUB}/k8s-network-tools:4.4.0",
            "singleuser.cloudMetadata.blockWithIptables",
        ),
    ),
    ("keycloak", "15.0.2"): (
        _repository("image", "jboss/keycloak:15.0.2"),
        _repository("pgchecker.image", "busybox:1.32"),
        _split("postgresql.image", "bitnami/postgresql:11.11.0-debian-10-r31"),
    ),
    ("keycloakx", "7.1.3"): (
        _repository("image", "quay.io/keycloak/keycloak:26.3.3"),
        _repository("dbchecker.image", "busybox:1.32"),
    ),
    ("kube-prometheus-stack", "58.4.0"): (
        _split("alertmanager.alertmanagerSpec.image", "quay.io/prometheus/alertmanager:v0.27.0"),
        _split("grafana.image", "grafana/grafana:10.4.1"),
        _split("grafana.sidecar.image", "quay.io/kiwigrid/k8s-sidecar:1.26.1"),
        _split(
            "kube-state-metrics.image",
            "registry.k8s.io/kube-state-metrics/kube-state-metrics:v2.12.0",
        ),
        _split("prometheus-node-exporter.image", "quay.io/prometheus/node-exporter:v1.8.0"),
        _split("prometheus.prometheusSpec.image", "quay.io/prometheus/prometheus:v2.51.2"),
        _split(
            "prometheusOperator.admissionWebhooks.patch.image",
            "registry.k8s.io/ingress-nginx/kube-webhook-certgen"
            ":v20221220-controller-v1.5.1-58-g787ea74b6",
        ),
        _split("prometheusOperator.image", f"{_OPERATOR}/prometheus-operator:v0.73.2"),
        _split(
            "prometheusOperator.prometheusConfigReloader.image",
            f"{_OPERATOR}/prometheus-config-reloader:v0.73.2",
        ),
    ),
    ("kube-prometheus-stack", "88.5.3"): (
        _split("alertmanager.alertmanagerSpec.image", "quay.io/prometheus/alertmanager:v0.34.0"),
        _split("crds.upgradeJob.image.busybox", f"busybox{NOT_PINNED}"),
        _split("crds.upgradeJob.image.kubectl", f"registry.k8s.io/kubectl{NOT_PINNED}"),
        _split("grafana.image", "grafana/grafana:13.2.0"),
        _split("grafana.sidecar.image", "quay.io/kiwigrid/k8s-sidecar:2.10.1"),
        _split(
            "kube-state-metrics.image",
            "registry.k8s.io/kube-state-metrics/kube-state-metrics:v2.20.0",
        ),
        _split(
            "prometheus-node-exporter.image", "quay.io/prometheus/node-exporter:v1.12.1-distroless"
        ),
        _split(
            "prometheus.prometheusSpec.image", "quay.io/prometheus/prometheus:v3.14.0-distroless"
        ),
        _split(
            "prometheusOperator.admissionWebhooks.patch.image",
            "ghcr.io/jkroepke/kube-webhook-certgen:1.8.7",
        ),
        _split("prometheusOperator.image", f"{_OPERATOR}/prometheus-operator:v0.93.1"),
        _split(
            "prometheusOperator.prometheusConfigReloader.image",
            f"{_OPERATOR}/prometheus-config-reloader:v0.93.1",
        ),
    ),
    ("kuberhealthy", "100"): (
        _split("image", "kuberhealthy/kuberhealthy:v2.7.1"),
        _split("check.daemonset.image", "kuberhealthy/daemonset-check:v3.3.0"),
        _split("check.deployment.image", "kuberhealthy/deployment-check:v1.9.0"),
        _split("check.dnsInternal.image", "kuberhealthy/dns-resolution-check:v1.5.0"),
    ),
    ("loki", "5.43.3"): (
        _split("gateway.image", "nginxinc/nginx-unprivileged:1.24-alpine"),
        _split("loki.image", "grafana/loki:2.9.4"),
        _split("monitoring.lokiCanary.image", "grafana/loki-canary:2.9.4"),
        _repository("sidecar.image", "kiwigrid/k8s-sidecar:1.24.3"),
    ),
    ("loki", "18.11.0"): (_split("loki.image", "grafana/loki:3.7.6"),),
    ("minio", "6.7.4"): (_split("image", "bitnami/minio:2021.4.22-debian-10-r0"),),
    ("postgresql", "10.13.12"): (_split("image", "bitnami/postgresql:11.14.0-debian-10-r0"),),
    ("postgresql", "18.0.15"): (_split("image", "bitnami/postgresql:latest"),),
    ("promtail", "6.15.5"): (_split("image", "grafana/promtail:2.9.3"),),
    ("redis", "17.0.6"): (_split("image", "bitnami/redis:7.0.4-debian-11-r4"),),
    ("rook-ceph", "v1.14.7"): (
        _repository("image", "rook/ceph:v1.14.7"),
        _repository("csi.attacher", f"{_SIG}/csi-attacher:v4.5.1"),
        _repository("csi.cephcsi", "quay.io/cephcsi/cephcsi:v3.11.0"),
        _repository("csi.provisioner", f"{_SIG}/csi-provisioner:v4.0.1"),
        _repository("csi.registrar", f"{_SIG}/csi-node-driver-registrar:v2.10.1"),
        _repository("csi.resizer", f"{_SIG}/csi-resizer:v1.10.1"),
        _repository("csi.snapshotter", f"{_SIG}/csi-snapshotter:v7.0.2"),
    ),
    ("rook-ceph-cluster", "v1.14.7"): (
        _whole("cephClusterSpec.cephVersion.image", "quay.io/ceph/ceph:v18.2.2"),
    ),
    ("tigera-operator", "v3.31.7"): (
        ChartImage(("registry", "image"), "tigeraOperator", "quay.io/tigera/operator:v1.40.15"),
        *(
            _OperatorImage((), "installation.registry", f"quay.io/calico/{name}:v3.31.7")
            for name in ("kube-controllers", "node", "typha")
        ),
    ),
}
# Without this, the chart refuses any registry but its own.
_TO_ALLOW_A_MIRROR = {
    ("postgresql", "18.0.15"): {"global": {"security": {"allowInsecureImages": True}}}
}


def chart_images(chart: str, version: str, values: Values) -> list[str]:
    rows = CHART_IMAGES.get((chart, version), ())
    used = (row for row in rows if not row.switch or value_at(values, row.switch) is not False)
    return [row.reference(values) for row in used]


def mirror_values(chart: str, version: str, values: Values, mirror: str | None) -> Values:
    """Return what goes over these values, so that the chart pulls from the mirror."""
    if mirror is None:
        return {}
    rows = CHART_IMAGES.get((chart, version), ())
    allowing = _TO_ALLOW_A_MIRROR.get((chart, version), {})
    return merge_values(allowing, *(each.mirror_values(values, mirror) for each in rows))
