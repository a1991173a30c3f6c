"""Compares the objects in a Helm manifest with the live ones, and puts them back."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from kubernetes import dynamic

from repot.clients.kubernetes.cluster import TIMEOUT, Cluster
from repot.model.properties import Properties

_OWN_METADATA = ("labels", "annotations")


class Manifests:
    """Compares objects with the live ones, and puts them back.

    Each must name its namespace, if it has one.
    """

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def differing(self, wanted: Properties) -> list[str] | None:
        """Return the paths that a patch like Helm's would change, or None if the object is gone."""
        try:
            place = self._place(wanted)
        except dynamic.exceptions.ResourceNotFoundError:
            return None
        with self._cluster.reaching(missing_ok=True):
            live = self._api.get(**place).to_dict()
            # The server fills in defaults and respells quantities, so only it can compare.
            try:
                patched = self._patch(wanted, dry_run="All").to_dict()
            except dynamic.exceptions.UnprocessibleEntityError:  # Such as a claim that has grown.
                return ["spec"]
            return list(_paths(_declarable(live), _declarable(patched)))
        return None

    def put_back(self, wanted: Properties, is_gone: bool) -> None:
        with self._cluster.reaching():
            if is_gone:
                self._api.create(body=_without_nulls(wanted), **self._place(wanted))
            else:
                self._patch(wanted)

    def _patch(self, wanted: Properties, **options: str) -> Any:
        request = {"body": _without_nulls(wanted), **self._place(wanted), **options}
        try:
            return self._api.patch(content_type="application/strategic-merge-patch+json", **request)
        except dynamic.exceptions.DynamicApiError as error:
            if error.status != 415:  # A custom resource takes no strategic patch.
                raise
        return self._api.patch(content_type="application/merge-patch+json", **request)

    def _place(self, wanted: Properties) -> Properties:
        with self._cluster.reaching():
            kind = self._api.resources.get(api_version=wanted["apiVersion"], kind=wanted["kind"])
        names = {key: wanted["metadata"].get(key) for key in ("name", "namespace")}
        return {"resource": kind, **names, **TIMEOUT}

    @cached_property
    def _api(self) -> Any:
        return dynamic.DynamicClient(self._cluster.core.api_client)


def _without_nulls(value: Any) -> Any:
    """Remove nulls.

    In a manifest one is a key that a template left empty, but in a patch it deletes.
    """
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


def _declarable(live: Properties) -> Properties:
    filled_in = ("status", "rules") if "aggregationRule" in live else ("status",)
    own = {key: value for key, value in live.items() if key not in filled_in}
    return own | {"metadata": {key: live["metadata"].get(key) for key in _OWN_METADATA}}


def _paths(live: Any, wanted: Any, path: str = "") -> Iterator[str]:
    if isinstance(live, dict) and isinstance(wanted, dict):
        for key in sorted(live | wanted):
            yield from _paths(live.get(key), wanted.get(key), f"{path}.{key}" if path else key)
    elif isinstance(live, list) and isinstance(wanted, list) and len(live) == len(wanted):
        for position, pair in enumerate(zip(live, wanted, strict=True)):
            yield from _paths(*pair, f"{path}[{position}]")
    elif live != wanted:
        yield path
