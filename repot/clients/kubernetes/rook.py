"""Lets a Ceph cluster be deleted. Rook otherwise holds on to one that has ever had a volume."""

from kubernetes import client

from repot.clients.kubernetes.cluster import TIMEOUT, Cluster
from repot.clients.wait import wait_until_empty

_GROUP, _OPERATOR = "ceph.rook.io", "rook-ceph-operator"
_KINDS = ("cephfilesystemsubvolumegroups", "cephfilesystems", "cephclusters")
_MERGING = {"_content_type": "application/merge-patch+json", **TIMEOUT}
_FREED = {"metadata": {"finalizers": None}}
_STOP_SECONDS = 120


def remove_finalizers(cluster: Cluster, namespace: str) -> None:
    """Remove Rook's finalizers. This deletes nothing, and Ceph serves on until Helm removes it."""
    _stop_operator(cluster, namespace)  # It would put its finalizers back.
    custom = client.CustomObjectsApi(cluster.core.api_client)
    for plural in _KINDS:
        place = (_GROUP, "v1", namespace, plural)
        with cluster.reaching(missing_ok=True):
            for each in custom.list_namespaced_custom_object(*place, **TIMEOUT)["items"]:
                name = each["metadata"]["name"]
                custom.patch_namespaced_custom_object(*place, name, _FREED, **_MERGING)
    for patch, name in (
        (cluster.core.patch_namespaced_secret, "rook-ceph-mon"),
        (cluster.core.patch_namespaced_config_map, "rook-ceph-mon-endpoints"),
    ):
        with cluster.reaching(missing_ok=True):
            patch(name, namespace, _FREED, **_MERGING)


def _stop_operator(cluster: Cluster, namespace: str) -> None:
    with cluster.reaching(missing_ok=True):
        cluster.apps.patch_namespaced_deployment_scale(
            _OPERATOR, namespace, {"spec": {"replicas": 0}}, **_MERGING
        )
    pods, selector = cluster.core.list_namespaced_pod, f"app={_OPERATOR}"
    wait_until_empty(
        _STOP_SECONDS, lambda: cluster.listed(pods, namespace, label_selector=selector)
    )
