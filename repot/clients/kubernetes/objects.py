"""Lists a cluster's objects of any kind."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from kubernetes import dynamic

from repot.clients.kubernetes.cluster import TIMEOUT, Cluster
from repot.model.properties import Properties

_ONLY_METADATA = {"Accept": "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}


class Objects:
    """Reads only metadata, so no Secret's content, and each kind once for each namespace."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._listed: dict[tuple[str, str, str | None], list[Properties]] = {}

    def metadata_of(self, wanted: Properties) -> Properties | None:
        """Return the live metadata of the object that a manifest names, if it exists."""
        name, namespace = (wanted["metadata"].get(key) for key in ("name", "namespace"))
        found = self.of_kind(wanted["apiVersion"], wanted["kind"], namespace)
        return next((each for each in found if each["name"] == name), None)

    def missing(self, manifests: Iterable[Properties]) -> list[Properties]:
        """Return the manifests whose objects do not exist."""
        return [each for each in manifests if self.metadata_of(each) is None]

    def of_kind(self, version: str, kind: str, namespace: str | None = None) -> list[Properties]:
        """Return their metadata, from one namespace or all. A kind with no CRD has none."""
        key = (version, kind, namespace)
        if key not in self._listed:
            self._listed[key] = self._read(*key)
        return self._listed[key]

    def _read(self, version: str, kind: str, namespace: str | None) -> list[Properties]:
        with self._cluster.reaching(missing_ok=True):
            try:
                resource = self._api.resources.get(api_version=version, kind=kind)
            except dynamic.exceptions.ResourceNotFoundError:
                return []
            found = self._api.get(
                resource, namespace=namespace, header_params=dict(_ONLY_METADATA), **TIMEOUT
            )
            return [each["metadata"] for each in found.to_dict()["items"] or ()]
        return []

    @cached_property
    def _api(self) -> Any:
        return dynamic.DynamicClient(self._cluster.core.api_client)
