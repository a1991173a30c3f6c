"""A cluster on this machine, made by kind, with MetalLB for its load balancer."""

import pulumi

from repot.components.addons.metallb import MetalLb, MetalLbArgs
from repot.components.kit.site import Placement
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


def declare_cluster(context: Context) -> ClusterOutputs:
    from repot.components.cluster.kind import KindCluster, KindClusterArgs

    image = context.quirks.kind_node_image or kind.NODE_IMAGE
    cluster = KindCluster("cluster", KindClusterArgs(node_image=image))

    def addresses(description: str) -> str:
        authority = kind.authority_digest(kind.kubeconfig_in(description))
        is_nebaris = authority == context.quirks.kind_authority
        return "" if is_nebaris else kind.addresses_in(description)

    details = {_ADDRESSES: pulumi.Output.unsecret(cluster.description.apply(addresses))}
    return ClusterOutputs(kubeconfig=cluster.kubeconfig, details=details)


def declare_addons(context: Context, opts: pulumi.ResourceOptions) -> None:
    addresses = context.cluster.details[_ADDRESSES]
    if addresses != "":
        MetalLb("metallb", MetalLbArgs(images=context.site.images, addresses=addresses), opts)


def declare_file_system(context: Context) -> None:
    """Declare nothing, so that an NFS server runs in the cluster."""
