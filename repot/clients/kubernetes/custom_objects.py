"""Lists and deletes the objects of a kind that a CRD defines."""

from typing import Any

from kubernetes import client

from repot.clients.kubernetes.cluster import TIMEOUT, Cluster


class CustomObjects:
    """The objects of one API group in one namespace. Every group here has the version v1alpha1."""

    def __init__(self, cluster: Cluster, group: str, namespace: str) -> None:
        self._cluster, self._place = cluster, (group, "v1alpha1", namespace)
        self._api = client.CustomObjectsApi(cluster.core.api_client)

    def of(self, plural: str) -> dict[str, Any]:
        """Return those of one kind by name. A kind that the cluster lacks has none."""
        with self._cluster.reaching(missing_ok=True):
            listed = self._api.list_namespaced_custom_object(*self._place, plural, **TIMEOUT)
            return {each["metadata"]["name"]: each for each in listed["items"]}
        return {}

    def has_kind(self, plural: str) -> bool:
        with self._cluster.reaching(missing_ok=True):
            self._api.list_namespaced_custom_object(*self._place, plural, limit=1, **TIMEOUT)
            return True
        return False

    def delete(self, plural: str, name: str) -> None:
        with self._cluster.reaching(missing_ok=True):
            self._api.delete_namespaced_custom_object(*self._place, plural, name, **TIMEOUT)
