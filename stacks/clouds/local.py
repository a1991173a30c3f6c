"""A cluster on this machine, made by kind, with MetalLB for its load balancer."""

from dataclasses import replace

import pulumi

from repot.components import AddonsArgs, Cluster, Placement
from repot.config import Config
from repot.model.clouds import kind
from repot.model.outputs import ClusterOutputs
from repot.stacks.clouds import Capabilities
from repot.stacks.context import Context

# The detail with MetalLB's range. It is empty where the cluster has Nebari's own MetalLB.
_ADDRESSES = "load_balancer_addresses"


def capabilities(config: Config) -> Capabilities:
    assert config.local is not None
    nodes = {
        role: Placement(selector.key, selector.value)
        for role, selector in config.local.node_selectors.items()
    }
    return Capabilities(general=nodes["general"], user=nodes["user"], worker=nodes["worker"])


def provider(context: Context) -> None:
    """Declare nothing, since kind needs no account."""


def declare_cluster(context: Context) -> tuple[Cluster, ClusterOutputs]:
    from repot.components.cluster.kind import KindCluster, KindClusterArgs

    image = context.quirks.kind_node_image or kind.NODE_IMAGE
    cluster = KindCluster("cluster", KindClusterArgs(node_image=image))

    def addresses(description: str) -> str:
        authority = kind.authority_digest(kind.kubeconfig_in(description))
        is_nebaris = authority == context.quirks.kind_authority
        return "" if is_nebaris else kind.addresses_in(description)

    details = {_ADDRESSES: pulumi.Output.unsecret(cluster.description.apply(addresses))}
    return cluster, ClusterOutputs(details=details)


def with_addons(context: Context, args: AddonsArgs) -> AddonsArgs:
    return replace(args, load_balancer_addresses=context.cluster.details[_ADDRESSES] or None)


def file_system(context: Context) -> None:
    """Return nothing, so that an NFS server runs in the cluster."""
