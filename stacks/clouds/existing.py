"""A cluster that someone else made, reached through the operator's kubeconfig."""

from repot.components import AddonsArgs, Placement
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


def provider(context: Context) -> None:
    """Declare nothing, since the cluster's cloud is not known."""


def declare_cluster(context: Context) -> tuple[None, ClusterOutputs]:
    return None, ClusterOutputs()


def with_addons(context: Context, args: AddonsArgs) -> AddonsArgs:
    """Add nothing, since scaling and drivers are the business of the cluster's owner."""
    return args


def file_system(context: Context) -> None:
    """Return nothing, so that an NFS server runs in the cluster."""
