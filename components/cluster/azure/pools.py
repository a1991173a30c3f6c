"""The inputs of a node pool: the default one, which is inside the cluster's, and the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pulumi
from pulumi_azure_native import containerservice as aks

from repot.components.kit import Taint
from repot.model.clouds.azure import GROUP_LABEL, SPOT_LABEL

SPOT_TAINT = Taint(SPOT_LABEL, "spot", "NoSchedule")


@dataclass(frozen=True, kw_only=True)
class AzurePool:
    """The settings of one AKS node pool."""

    instance: pulumi.Input[str]
    """The size of the virtual machines."""
    min_nodes: int = 0
    """The fewest nodes."""
    max_nodes: int = 1
    """The most nodes."""
    taints: Sequence[Taint] = ()
    """The nodes' taints. AKS puts none on the default pool."""
    spot: bool = False
    """Whether the nodes are spot machines."""
    current_nodes: int | None = None
    """How many nodes it has now. If the bounds exclude that, it moves to the nearer one."""
    pool_name: str | None = None
    """The pool's name on Azure, in place of its key in `pools`."""
    is_renamed: bool = False
    """Whether `pool_name` is new, so that the new pool can be made before the old one goes."""

    @property
    def size(self) -> int:
        return min(max(self.current_nodes or 0, self.min_nodes), self.max_nodes)

    @property
    def is_out_of_bounds(self) -> bool:
        return self.current_nodes not in (None, self.size)


@dataclass(frozen=True, kw_only=True)
class Nodes:
    """What all of a cluster's pools share."""

    kubernetes_version: pulumi.Input[str]
    max_pods: int | None
    subnet_id: pulumi.Input[str] | None
    tags: Mapping[str, pulumi.Input[str]]


def default_pool(
    group: str, spec: AzurePool, nodes: Nodes
) -> aks.ManagedClusterAgentPoolProfileArgs:
    return aks.ManagedClusterAgentPoolProfileArgs(
        name=group,
        mode="System",
        type="VirtualMachineScaleSets",
        vm_size=spec.instance,
        enable_auto_scaling=True,
        count=spec.size,
        min_count=spec.min_nodes,
        max_count=spec.max_nodes,
        max_pods=nodes.max_pods,
        node_labels={GROUP_LABEL: group},
        orchestrator_version=nodes.kubernetes_version,
        vnet_subnet_id=nodes.subnet_id,
        tags=dict(nodes.tags),
    )


def separate_pool(
    group: str,
    spec: AzurePool,
    nodes: Nodes,
    resource_group: pulumi.Input[str],
    cluster: pulumi.Input[str],
) -> aks.AgentPoolArgs:
    # AKS adds these itself, and rejects an update that lacks them.
    labels = {SPOT_LABEL: "spot"} if spec.spot else {}
    taints = dict.fromkeys([*spec.taints, *([SPOT_TAINT] if spec.spot else [])])
    return aks.AgentPoolArgs(
        resource_group_name=resource_group,
        resource_name=cluster,
        agent_pool_name=spec.pool_name or group,
        mode="User",  # Only these can shrink to no nodes.
        vm_size=spec.instance,
        enable_auto_scaling=True,
        count=spec.size,
        min_count=spec.min_nodes,
        max_count=spec.max_nodes,
        max_pods=nodes.max_pods,
        node_labels={GROUP_LABEL: group, **labels},
        node_taints=[f"{each.key}={each.value}:{each.effect}" for each in taints],
        orchestrator_version=nodes.kubernetes_version,
        scale_set_priority="Spot" if spec.spot else None,
        scale_set_eviction_policy="Delete" if spec.spot else None,
        spot_max_price=-1 if spec.spot else None,  # Up to the price of a regular machine.
        vnet_subnet_id=nodes.subnet_id,
        tags=dict(nodes.tags),
    )
