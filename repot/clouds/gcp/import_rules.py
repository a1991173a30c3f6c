"""How an import reads Nebari's states on Google Cloud."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from repot.clouds.gcp.import_rows import ROWS
from repot.clouds.import_rules import ImportRules
from repot.config import Config
from repot.config.gcp import GcpNodeGroup
from repot.model.clouds.gcp import (
    BLOCK,
    DRIVER_INSTALLER,
    VERSION,
    ZONES,
    GcpQuirks,
    ImportedPool,
    network_path,
)
from repot.tfstate.attributes import items, of_type, read, word
from repot.tfstate.resources import LegacyResource, LegacyState
from repot.tfstate.verdicts import Verdict, from_name, setting

_CLUSTER, _POOL = "google_container_cluster", "google_container_node_pool"
_GPUS = "node_config.guest_accelerator"


def quirks(legacy: Sequence[LegacyResource]) -> dict[str, Any]:
    daemons = [read(old, "metadata.name", str) for old in of_type(legacy, "kubernetes_daemonset")]
    found: dict[str, Any] = {"driver_installer": DRIVER_INSTALLER in daemons}
    for cluster in of_type(legacy, _CLUSTER):
        pools = {read(old, "name", str): _pool(old, cluster) for old in of_type(legacy, _POOL)}
        account = f"serviceAccount:{read(cluster, 'name', str)}@"
        grants = of_type(legacy, "google_project_iam_member")
        found |= {
            "min_master_version": read(cluster, "min_master_version", str) or None,
            "networking_mode": read(cluster, "networking_mode", str) or None,
            "workload_identity": bool(read(cluster, "workload_identity_config.workload_pool", str)),
            "registry": bool(of_type(legacy, "google_artifact_registry_repository")),
            "node_roles": sorted(
                read(old, "role", str)
                for old in grants
                if read(old, "member", str).startswith(account)
            ),
            "node_groups": {name: pool for name, pool in pools.items() if pool != ImportedPool()},
        }
    return GcpQuirks(**found).for_lock()


def looked_up(legacy: Sequence[LegacyResource]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for cluster in of_type(legacy, _CLUSTER):
        found = {ZONES: _zones(cluster), VERSION: read(cluster, "min_master_version", str)}
    return {key: value for key, value in found.items() if value}


def skipped_because(old: LegacyResource) -> str | None:
    if old.type == "google_container_registry":
        return "Container Registry's bucket, which the whole project shares. It stays as it is."
    return None


def verdicts(state: LegacyState, settings: Mapping[str, Any]) -> Iterator[Verdict]:
    for cluster in (each for each in state.resources if each.type == _CLUSTER):
        for key, attribute in (("project", "project"), ("region", "location")):
            if found := word(cluster.attributes.get(attribute)):
                yield setting(settings, f"{BLOCK}.{key}", found)
        if name := word(cluster.attributes.get("name")):
            yield from from_name(name, settings)


def shifted(config: Config, legacy: Sequence[LegacyResource]) -> Iterator[str]:
    settings = config.google_cloud_platform
    if settings is None:
        return
    for cluster in of_type(legacy, _CLUSTER):
        if network_path(settings.project, settings.network) != read(cluster, "network", str):
            yield f"`{BLOCK}.network` has changed, so Nebari would replace the cluster."
    names = dict(enumerate(settings.node_groups))
    for old in of_type(legacy, _POOL):
        name = read(old, "name", str)
        key = f"{BLOCK}.node_groups.{name}"
        if name not in settings.node_groups:
            yield f"`{key}` was removed, so Nebari would destroy the node pool {name}."
        elif names.get(old.index or 0) != name:
            yield (
                f"Nebari would destroy the node pool {name}, which it knows by its position in "
                f"`{BLOCK}.node_groups`. It must be number {(old.index or 0) + 1} there."
            )
        elif edited := _replacing_edit(settings.node_groups[name], old):
            yield f"`{key}.{edited}` has changed, so Nebari would replace the node pool {name}."


def _replacing_edit(group: GcpNodeGroup, old: LegacyResource) -> str | None:
    gpus = [(each.name, each.count) for each in group.guest_accelerators]
    had = [(each.get("type"), each.get("count")) for each in items(old, _GPUS, dict)]
    edits = {
        # Nebari copies it to a field that counts only at creation.
        "min_nodes": group.min_nodes != read(old, "initial_node_count", int),
        "preemptible": group.preemptible != read(old, "node_config.preemptible", bool),
        "guest_accelerators": gpus and gpus != had,
    }
    return next((key for key, differs in edits.items() if differs), None)


def _zones(old: LegacyResource) -> list[str]:
    return sorted(items(old, "node_locations", str))


def _pool(old: LegacyResource, cluster: LegacyResource) -> ImportedPool:
    driver = read(old, f"{_GPUS}.gpu_driver_installation_config.gpu_driver_version", str)
    return ImportedPool(
        zones=None if _zones(old) in ([], _zones(cluster)) else _zones(old),
        has_gpus=bool(items(old, _GPUS, dict)),
        gpu_driver=driver or None,
    )


IMPORT_RULES = ImportRules(
    rows=ROWS,
    cluster_type=_CLUSTER,
    quirks=quirks,
    looked_up=looked_up,
    shifted=shifted,
    verdicts=verdicts,
    skipped_because=skipped_because,
)
