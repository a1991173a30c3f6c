"""OVHcloud Managed Kubernetes."""

import pulumi

from repot.components import AddonsArgs, Cluster, Placement
from repot.config import Config
from repot.config.ovh import Ovh
from repot.model.clouds.ovh import require_same_settings
from repot.model.nodes import GROUP_LABEL
from repot.model.outputs import ClusterOutputs
from repot.stacks.clouds import Capabilities
from repot.stacks.clouds.live import at_least_running, node_counts
from repot.stacks.clouds.nodes import taints
from repot.stacks.context import Context


def capabilities(config: Config) -> Capabilities:
    def nodes(role: str) -> Placement:
        return Placement(GROUP_LABEL, role, taints(_settings(config).node_groups[role]))

    return Capabilities(general=nodes("general"), user=nodes("user"), worker=nodes("worker"))


def provider(context: Context) -> pulumi.ProviderResource:
    import pulumi_ovh

    declared: pulumi.ProviderResource = pulumi_ovh.Provider("ovh")
    return declared


def declare_cluster(context: Context) -> tuple[Cluster, ClusterOutputs]:

    from repot.components.cluster.ovh import (
        OvhCluster,
        OvhClusterArgs,
        OvhNetwork,
        OvhPool,
    )

    settings, counts = _settings(context.config), node_counts()
    require_same_settings(context.last_output("cluster", "details"), settings.fixed_settings)
    pools = {
        name: OvhPool(
            flavor=group.instance,
            min_nodes=group.min_nodes,
            max_nodes=group.max_nodes,
            taints=taints(group),
            zone=group.availability_zone,
            current_nodes=counts.get(name),
        )
        for name, group in settings.node_groups.items()
    }
    network = None
    if given := settings.private_network:
        network = OvhNetwork(
            network_id=given.id,
            nodes_subnet_id=given.nodes_subnet_id,
            load_balancers_subnet_id=given.load_balancers_subnet_id,
            routing_as_default=given.routing_as_default,
            gateway=given.gateway,
        )
    args = OvhClusterArgs(
        cluster_name=context.config.deployment_name,
        project_id=settings.project,
        region=settings.region,
        pools=pools,
        kubernetes_version=settings.kubernetes_version
        and at_least_running(settings.kubernetes_version),
        plan=settings.plan,
        network=network,
    )
    cluster = OvhCluster("cluster", args, context.on_cloud)
    return cluster, ClusterOutputs(details=settings.fixed_settings)


def with_addons(context: Context, args: AddonsArgs) -> AddonsArgs:
    """Add nothing, since OVHcloud runs the autoscaler and the disks' driver itself."""
    return args


def file_system(context: Context) -> None:
    """Return nothing, so that an NFS server runs in the cluster."""


def _settings(config: Config) -> Ovh:
    assert config.ovh is not None
    return config.ovh
