"""Brings Nebari's state up to date with the cluster, where a refresh would come too late."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

from repot.errors import RepotError
from repot.migrate.manifests import SENT, legacy_identity
from repot.migrate.matching import well_formed
from repot.migrate.releases import LIVE_VALUES
from repot.tfstate.resources import LegacyResource


class LiveCluster(Protocol):
    """What an import reads of the cluster. Each method gives None for what is not there."""

    def namespace_uid(self, name: str) -> str | None: ...

    def config_map_data(self, namespace: str, name: str) -> dict[str, str] | None: ...

    def claim_fields_of_opentofu(self, namespace: str, name: str) -> list[str] | None: ...

    def helm_release(self, namespace: str, name: str) -> dict[str, Any] | None: ...


def as_running(legacy: Sequence[LegacyResource], cluster: LiveCluster) -> list[LegacyResource]:
    """Return the resources with the ConfigMaps' data and the Helm values that are live."""
    found = []
    for old in legacy:
        with well_formed(old):
            changed = _changed(old, cluster) if old.managed else {}
        found.append(replace(old, attributes=old.attributes | changed))
    return found


def _changed(old: LegacyResource, cluster: LiveCluster) -> dict[str, Any]:
    if old.type == "helm_release":
        return _release(old, cluster)
    kind, namespace, name = legacy_identity(old) or ("", "", "")
    if old.type == "kubernetes_manifest":
        return {}
    if kind == "configmap" and (data := cluster.config_map_data(namespace, name)) is not None:
        return {"data": data}
    if kind == "persistentvolumeclaim":
        return {SENT: cluster.claim_fields_of_opentofu(namespace, name) or []}
    if kind == "namespace" and cluster.namespace_uid(name) != old.attributes["metadata"][0]["uid"]:
        raise RepotError(
            f"The namespace {name} that Nebari's state {old.stage} describes is not in this "
            "cluster. Check the kube context, and that the states are this deployment's."
        )
    return {}


def _release(old: LegacyResource, cluster: LiveCluster) -> dict[str, Any]:
    namespace, name = old.attributes["namespace"], old.attributes["name"]
    live = cluster.helm_release(namespace, name)
    if live is None:
        return {}  # The refresh reports it, with all else that is gone.
    if (status := live["info"]["status"]) != "deployed":
        raise RepotError(
            f"The Helm release {name} is {status}, so what it runs is uncertain. Finish it with "
            f"`nebari deploy`, or go back with `helm -n {namespace} rollback {name}`."
        )
    return {LIVE_VALUES: live.get("config") or {}, "version": live["chart"]["metadata"]["version"]}
