"""DigitalOcean Kubernetes."""

import pulumi

from repot.components import AddonsArgs, Cluster, Placement
from repot.config import Config
from repot.config.digital_ocean import DigitalOcean
from repot.errors import RefusedError, RepotError
from repot.model.clouds.digital_ocean import POOL_LABEL, VERSION_KEY
from repot.model.outputs import ClusterOutputs
from repot.stacks.clouds import Capabilities
from repot.stacks.clouds.live import at_least_running, node_counts
from repot.stacks.clouds.nodes import taints
from repot.stacks.context import Context


def capabilities(config: Config) -> Capabilities:
    def nodes(role: str) -> Placement:
        return Placement(POOL_LABEL, role, taints(_settings(config).node_groups[role]))

    return Capabilities(general=nodes("general"), user=nodes("user"), worker=nodes("worker"))


def provider(context: Context) -> pulumi.ProviderResource:
    import pulumi_digitalocean

    declared: pulumi.ProviderResource = pulumi_digitalocean.Provider("digitalocean")
    return declared


def declare_cluster(context: Context) -> tuple[Cluster, ClusterOutputs]:

    from repot.components.cluster.do import (
        DigitalOceanCluster,
        DigitalOceanClusterArgs,
        DigitalOceanPool,
    )

    config, settings = context.config, _settings(context.config)
    version = settings.kubernetes_version
    if version is None:
        raise RepotError(
            f"`{VERSION_KEY}` is not set, and no lock file has a value for it. "
            "Set it in the config, or run `repot prepare`."
        )
    pools = {
        name: DigitalOceanPool(
            size=group.instance,
            min_nodes=group.min_nodes,
            max_nodes=group.max_nodes,
            taints=taints(group),
            current_nodes=node_counts().get(name),
        )
        for name, group in settings.node_groups.items()
    }
    args = DigitalOceanClusterArgs(
        cluster_name=config.deployment_name,
        region=settings.region,
        kubernetes_version=at_least_running(version),
        pools=pools,
        inline_pool=_inline_group(context),
        nebari=context.site.nebari,
        follows_upgrades=bool(context.lock and context.lock.looked_up.get(VERSION_KEY) == version),
        tags=_tags(config),
        highly_available=settings.ha,
    )
    return DigitalOceanCluster("cluster", args, context.on_cloud), ClusterOutputs()


def with_addons(context: Context, args: AddonsArgs) -> AddonsArgs:
    """Add nothing, since DigitalOcean runs the autoscaler and the disks' driver itself."""
    return args


def file_system(context: Context) -> None:
    """Return nothing, so that an NFS server runs in the cluster."""


def _settings(config: Config) -> DigitalOcean:
    assert config.digital_ocean is not None
    return config.digital_ocean


def _inline_group(context: Context) -> str:
    """Return the group that is part of the cluster itself.

    It never goes by position or by the alphabet, which an edit of other groups could change.
    """
    name = context.quirks.digital_ocean_inline_group or "general"
    group = _settings(context.config).node_groups.get(name)
    if group is None or group.min_nodes == 0:
        raise RefusedError(
            f"`digital_ocean.node_groups.{name}` must stay, with at least one node: Nebari made "
            "that pool part of the cluster itself."
        )
    return name


def _tags(config: Config) -> list[str]:
    """Return the cluster's tags. Operators' firewalls and cost reports select on Nebari's four."""
    nebaris = [
        "provision::terraform",
        f"project::{config.project_name}",
        f"namespace::{config.namespace}",
        "owner::nebari",
    ]
    return sorted({tag.lower(): tag for tag in (*_settings(config).tags, *nebaris)}.values())
