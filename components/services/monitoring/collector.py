"""Alloy, which reads the pods' logs through the API server and sends them to Loki."""

import json
from collections.abc import Sequence

from repot.components.kit import ChartArgs, Permission, Site
from repot.components.kit.workload import requests, restricted

_RELEASE = "repot-alloy"
_USER_ID = 473  # The image's user `alloy`.
_POD = "__meta_kubernetes_pod"
# Each label of a log, and the facts about a pod of which it takes the first that is known.
_LABELS = {
    "namespace": ["__meta_kubernetes_namespace"],
    "pod": [f"{_POD}_name"],
    "container": [f"{_POD}_container_name"],
    "node_name": [f"{_POD}_node_name"],
    "app": [f"{_POD}_label_app_kubernetes_io_name", f"{_POD}_label_app"],
    "component": [f"{_POD}_label_app_kubernetes_io_component", f"{_POD}_label_component"],
}


def collector_chart(site: Site, loki_url: str, namespaces: Sequence[str]) -> ChartArgs:
    """Return the chart of one unprivileged pod, which mounts nothing of its node."""
    finds_pods = Permission([""], ["pods"], ["get", "list", "watch"])
    reads_logs = Permission([""], ["pods/log"], ["get"])
    values = {
        "fullnameOverride": site.cluster_wide(_RELEASE),
        "alloy": {
            **requests("20m", "128Mi"),
            "configMap": {"content": _pipeline(loki_url, namespaces)},
            "enableReporting": False,
            "securityContext": restricted(_USER_ID),
        },
        "configReloader": {"enabled": False},
        "controller": {"type": "deployment", "nodeSelector": site.general.node_selector},
        "crds": {"create": False},
        # The chart's own rules can read every Secret. It joins these lists, and needs both.
        "rbac": {"rules": [finds_pods.rule()], "clusterRules": [reads_logs.rule()]},
        "service": {"enabled": False},
    }
    return ChartArgs(site=site, chart="alloy", release_name=_RELEASE, values=values)


def _pipeline(loki_url: str, namespaces: Sequence[str]) -> str:
    """Return Alloy's config. Its texts and lists are spelled as in JSON."""
    rules = "".join(
        f"""
  rule {{
    source_labels = {json.dumps(sources)}
    regex         = ";*([^;]+).*"
    target_label  = "{label}"
  }}"""
        for label, sources in _LABELS.items()
    )
    return f"""\
discovery.kubernetes "pods" {{
  role = "pod"
  namespaces {{
    names = {json.dumps(list(namespaces))}
  }}
}}

discovery.relabel "pods" {{
  targets = discovery.kubernetes.pods.targets{rules}
}}

loki.source.kubernetes "pods" {{
  targets    = discovery.relabel.pods.output
  forward_to = [loki.write.store.receiver]
}}

loki.write "store" {{
  endpoint {{
    url = "{loki_url}/loki/api/v1/push"
  }}
}}
"""
