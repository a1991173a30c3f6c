"""A cluster that someone else made, reached through the operator's kubeconfig."""

import pulumi

from repot.components.kit.site import Placement
from repot.config import Config
from repot.model.outputs import ClusterOutputs
from repot.stacks.clouds import Capabilities
from repot.stacks.context import Context


def capabilities(config: Config) -> Capabilities:
    assert config.existing is not None
    nodes = {
        role: Placement(selector.key, selector.value)
        for role, selector in config.existing.node_selectors.items()
    }
    return Capabilities(
        general=nodes["general"],
        user=nodes["user"],
        worker=nodes["worker"],
        kube_context=config.existing.kube_context,
        is_shared=True,
    )


def declare_cluster(context: Context) -> ClusterOutputs:
    return ClusterOutputs()


def declare_addons(context: Context, opts: pulumi.ResourceOptions) -> None:
    """Declare nothing, since scaling and drivers are the business of the cluster's owner."""


def declare_file_system(context: Context) -> None:
    """Declare nothing, so that an NFS server runs in the cluster."""
