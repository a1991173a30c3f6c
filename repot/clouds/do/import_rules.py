"""How an import reads Nebari's states on DigitalOcean, which it had until 2024.11.1."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from repot.clouds.import_rules import ImportRules
from repot.config import Config
from repot.model.clouds.digital_ocean import CLUSTER, NODE_POOL, VERSION_KEY
from repot.model.nebari_quirks import stored_as
from repot.tfstate.attributes import damaged, of_type, read
from repot.tfstate.resources import LegacyResource, LegacyState
from repot.tfstate.rows import Row
from repot.tfstate.verdicts import Verdict, from_name, setting

_CLUSTER, _POOL = "digitalocean_kubernetes_cluster", "digitalocean_kubernetes_node_pool"
_GROUPS = "digital_ocean.node_groups"

ROWS = {
    CLUSTER: Row(
        _CLUSTER,
        ("name",),
        (
            "amdGpuDeviceMetricsExporterPlugin",
            "amdGpuDevicePlugin",
            "amdGpuDraDriver",
            "clusterSubnet",
            "controlPlaneFirewall",
            "corednsAutoscaler",
            "ha",
            "maintenancePolicy",
            "nfsCsiPlugin",
            "nodePool.actualNodeCount",
            "nodePool.id",
            "nodePool.nodeCount",
            "nodePool.nodes",
            "nvidiaGpuDevicePlugin",
            "nvidiaGpuDraDriver",
            "p2pOciRegistryPlugin",
            "rdmaSharedDevicePlugin",
            "routingAgent",
            "serviceSubnet",
            "ssos",
            "vpcUuid",
            "workerSubnetUuid",
        ),
        {"surgeUpgrade": True},
        # It replaces the cluster, and Nebari's provider did not have it yet.
        assumed={"isolatedWorkers": False},
        schema_version=3,
    ),
    NODE_POOL: Row(_POOL, ("clusterId", "name"), ("nodeCount",), schema_version=1),
}


def quirks(legacy: Sequence[LegacyResource]) -> dict[str, Any]:
    for cluster in of_type(legacy, _CLUSTER):
        return stored_as(digital_ocean_inline_group=_inline_group(cluster))
    return {}


def looked_up(legacy: Sequence[LegacyResource]) -> dict[str, Any]:
    for cluster in of_type(legacy, _CLUSTER):
        if version := read(cluster, "version", str):
            return {VERSION_KEY: version}
    return {}


def verdicts(state: LegacyState, settings: Mapping[str, Any]) -> Iterator[Verdict]:
    for cluster in of_type(state.resources, _CLUSTER):
        if region := read(cluster, "region", str):
            yield setting(settings, "digital_ocean.region", region)
        if name := read(cluster, "name", str):
            yield from from_name(name, settings, str)


def shifted(config: Config, legacy: Sequence[LegacyResource]) -> Iterator[str]:
    """Yield a sentence for each pool that Nebari would replace.

    Nebari counts the groups off in alphabetical order, and builds the first into the cluster.
    """
    if config.digital_ocean is None:
        return
    groups = config.digital_ocean.node_groups
    first, *others = sorted(groups)
    for cluster in of_type(legacy, _CLUSTER):
        if first != (inline := _inline_group(cluster)):
            yield (
                f"{first} now comes first in the alphabet among `{_GROUPS}`, so Nebari would put "
                f"it in the place of {inline}, which can replace the cluster."
            )
        elif groups[first].instance != read(cluster, "node_pool.size", str):
            yield f"`{_GROUPS}.{first}.instance` has changed, so Nebari would replace the cluster."
    now: dict[object, str] = dict(enumerate(others))
    for old in of_type(legacy, _POOL):
        if (name := read(old, "name", str)) not in groups:
            yield f"`{_GROUPS}.{name}` was removed, so Nebari would destroy that node pool."
        elif now.get(old.index) != name:
            yield (
                f"Nebari would rename or replace the node pool {name}, which it knows by its "
                f"alphabetical position in `{_GROUPS}`."
            )


def _inline_group(cluster: LegacyResource) -> str:
    if name := read(cluster, "node_pool.name", str):
        return name
    raise damaged(cluster, "node_pool.name")


IMPORT_RULES = ImportRules(
    rows=ROWS,
    cluster_type=_CLUSTER,
    quirks=quirks,
    looked_up=looked_up,
    shifted=shifted,
    verdicts=verdicts,
)
