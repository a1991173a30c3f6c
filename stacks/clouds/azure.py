"""Microsoft Azure: AKS, with home directories on an NFS server in the cluster."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import pulumi

from repot.components import AddonsArgs, Cluster, Placement
from repot.config import Config
from repot.config.azure import Azure
from repot.errors import RepotError
from repot.model.clouds import azure
from repot.model.outputs import ClusterOutputs
from repot.model.upgrades import NETWORK
from repot.stacks.clouds import Capabilities, azure_pools
from repot.stacks.clouds.live import at_least_running
from repot.stacks.context import Context

if TYPE_CHECKING:
    from repot.components.cluster.azure import AzureNetwork


def capabilities(config: Config) -> Capabilities:
    groups = _settings(config).node_groups

    def nodes(role: str) -> Placement:
        return Placement(azure.GROUP_LABEL, role, azure_pools.taints(groups[role]))

    return Capabilities(
        general=nodes("general"),
        user=nodes("user"),
        worker=nodes("worker"),
        tags=_settings(config).tags,
    )


def declare_cluster(context: Context) -> tuple[Cluster, ClusterOutputs]:
    from repot.components.cluster.azure import AzureCluster, AzureClusterArgs

    config, settings = context.config, _settings(context.config)
    if settings.kubernetes_version is None:
        raise RepotError(
            "`azure.kubernetes_version` is not set, and no lock file has a value for it. "
            "Set it in the config, or run `repot prepare`."
        )
    last = azure.Applied.from_details(context.last_output("cluster", "details"))
    version = at_least_running(settings.kubernetes_version)
    default = azure_pools.default_pool(settings, context.quirks.azure_default_pool)
    default = default.model_copy(update={"kubernetes_version": version})
    pools, first_machines = azure_pools.pools(settings, default.name, last)
    ranges = _ranges(context, settings, last)
    wanted = {
        "ranges": bool(ranges),
        "workload_identity": settings.workload_identity_enabled,
        "policy": settings.azure_policy_enabled,
    }
    features = sorted({*last.features, *(name for name, is_on in wanted.items() if is_on)})
    args = AzureClusterArgs(
        project=config.project_name,
        namespace=config.namespace,
        region=settings.region,
        resource_group=settings.resource_group(config),
        existing_resource_group=bool(settings.existing_resource_group),
        kubernetes_version=version,
        pools=pools,
        default_pool=default.name,
        update_default_pool=azure_pools.must_be_sent(default, pools[default.name], last),
        subnet_id=settings.vnet_subnet_id,
        grants_subnet_access=bool(settings.grant_subnet_access),
        registry_name=_registry_name(context),
        network=_network(settings, enforces_policies=context.has_taken(NETWORK)),
        max_pods=settings.max_pods,
        private=settings.private_cluster_enabled,
        # Azure leaves out some of what was never on, and a refresh would then find a difference.
        authorized_ip_ranges=ranges if "ranges" in features else None,
        workload_identity=wanted["workload_identity"] if "workload_identity" in features else None,
        azure_policy=wanted["policy"] if "policy" in features else None,
        tags=settings.tags,
        patches=context.site.patches,
    )
    cluster = AzureCluster("cluster", args, context.on_cloud)
    applied = azure.Applied(
        default_pool=default,
        features=features,
        first_machines=first_machines,
        pool_names={name: spec.pool_name or name for name, spec in pools.items()},
    )
    named = {"registry_name": args.registry_name} if args.registry_name else {}
    return cluster, ClusterOutputs(
        details={"applied": applied.model_dump_json(), "registry": cluster.registry_url, **named},
    )


def with_addons(context: Context, args: AddonsArgs) -> AddonsArgs:
    """Add nothing, since AKS runs the autoscaler itself."""
    return args


def file_system(context: Context) -> None:
    """Return nothing, so that an NFS server runs in the cluster."""


def _settings(config: Config) -> Azure:
    assert config.azure is not None
    return config.azure


def provider(context: Context) -> pulumi.ProviderResource:
    import pulumi_azure_native

    signed_in = context.lock.target.get(azure.SUBSCRIPTION) if context.lock else None
    subscription = context.quirks.azure_subscription or signed_in
    if signed_in and subscription and signed_in.lower() != subscription.lower():
        raise RepotError(
            f"Nebari's cluster is in the Azure subscription {subscription}, but {signed_in} is "
            "in use. Set AZURE_SUBSCRIPTION_ID to the first."
        )
    declared: pulumi.ProviderResource = pulumi_azure_native.Provider(
        "azure", subscription_id=subscription, use_default_azure_credential=True
    )
    return declared


def _registry_name(context: Context) -> str | None:
    """Return a name that no other subscription has. An older deployment keeps Nebari's."""
    if not context.has_new_defaults:
        return None
    last = context.last_output("cluster", "details")
    if isinstance(last, Mapping) and isinstance(name := last.get("registry_name"), str):
        return name
    # Under plain Pulumi with no lock file, the subscription is not known.
    subscription = context.lock.target.get(azure.SUBSCRIPTION, "") if context.lock else ""
    return azure.registry_name(context.config.project_name, context.config.namespace, subscription)


def _ranges(context: Context, settings: Azure, last: azure.Applied) -> list[str]:
    """Return the authorized address ranges.

    AKS takes none for a private cluster, and early releases of Nebari sent none.
    """
    never_had = context.quirks.azure_lacks_ip_ranges and "ranges" not in last.features
    is_open = settings.authorized_ip_ranges == [azure.EVERYWHERE]
    if settings.private_cluster_enabled or (is_open and never_had):
        return []
    return settings.authorized_ip_ranges


def _network(settings: Azure, enforces_policies: bool) -> AzureNetwork | None:
    """Return the network profile. A change to it replaces a cluster, so only a new one enforces."""
    from repot.components.cluster.azure import AzureNetwork

    network = AzureNetwork()
    if profile := settings.network_profile:
        network = AzureNetwork(
            plugin=profile.network_plugin,
            policy=profile.network_policy,
            service_cidr=profile.service_cidr,
            dns_service_ip=profile.dns_service_ip,
        )
    if enforces_policies and network.policy is None and network.plugin != "none":
        network = replace(network, policy="calico" if network.plugin else "cilium")
    if network.policy == "cilium":
        network = replace(network, plugin="azure", dataplane="cilium")
    if enforces_policies and network.plugin == "azure":
        # Otherwise a node takes only 30 pods, which is too few for the platform's own.
        network = replace(network, plugin_mode="overlay")
    return None if network == AzureNetwork() else network
