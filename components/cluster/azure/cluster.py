"""The AKS cluster, and what Nebari makes beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pulumi
from pulumi_azure_native import containerregistry, resources
from pulumi_azure_native import containerservice as aks

from repot.components.cluster.azure.ignore_changes import ignored
from repot.components.cluster.azure.kubeconfig import kubeconfig
from repot.components.cluster.azure.pools import AzurePool, Nodes, default_pool, separate_pool
from repot.components.cluster.azure.roles import NETWORK_CONTRIBUTOR, assign_role
from repot.components.cluster.base import Cluster
from repot.model.clouds import azure
from repot.model.patches import Overlay

# The SDK gives these a value, which would undo what an operator has set on the registry.
_REGISTRY_DEFAULTS = (
    "adminUserEnabled",
    "anonymousPullEnabled",
    "networkRuleBypassOptions",
    "publicNetworkAccess",
    "zoneRedundancy",
)
# They share one mapping with the policy add-on, and so no class of the SDK names them.
_OTHER_ADDONS = (
    "ACCSGXDevicePlugin",
    "aciConnectorLinux",
    "azureKeyvaultSecretsProvider",
    "azurepolicy.config",
    "gitops",
    "httpApplicationRouting",
    "ingressApplicationGateway",
    "kubeDashboard",
    "omsagent",
    "openServiceMesh",
)


@dataclass(frozen=True, kw_only=True)
class AzureNetwork:
    """The network profile of an AKS cluster. AKS chooses what is left out."""

    plugin: str | None = None
    """The network plugin: azure, kubenet or none."""
    plugin_mode: str | None = None
    """`overlay`, with which pods take no addresses of the subnet."""
    dataplane: str | None = None
    """The dataplane: azure or cilium."""
    policy: str | None = None
    """What enforces network policies: azure, calico or cilium."""
    service_cidr: pulumi.Input[str] | None = None
    """The address range of Services."""
    dns_service_ip: pulumi.Input[str] | None = None
    """The address of the cluster's DNS, within that range."""


_ENFORCING = AzureNetwork(
    plugin="azure", plugin_mode="overlay", dataplane="cilium", policy="cilium"
)


@dataclass(frozen=True, kw_only=True)
class AzureClusterArgs:
    """The arguments of `AzureCluster`."""

    project: str
    """The start of the cluster's name."""
    namespace: str = "dev"
    """The end of the cluster's name."""
    region: str
    """The region."""
    resource_group: str
    """The name of the resource group."""
    kubernetes_version: pulumi.Input[str]
    """The version of the control plane and the nodes."""
    pools: Mapping[str, AzurePool]
    """The node pools, by name."""
    default_pool: str = "general"
    """The pool that is part of the cluster's own resource."""
    update_default_pool: bool = False
    """Set it only for the run that changes that pool's bounds or version, and give its
    `current_nodes`. AKS then briefly marks every pool as scaling."""
    existing_resource_group: bool = False
    """Whether the resource group exists already."""
    subnet_id: pulumi.Input[str] | None = None
    """The nodes' subnet. With none, AKS makes a network."""
    grants_subnet_access: bool = True
    """Whether the cluster may manage that subnet, which an internal load balancer needs."""
    registry_name: pulumi.Input[str] | None = None
    """The container registry's name, which must be unique across Azure."""
    network: AzureNetwork | None = _ENFORCING
    """The network profile. The default enforces network policies with Cilium. A change replaces the
    cluster."""
    max_pods: int | None = None
    """The most pods on one node."""
    private: bool = False
    """Whether the API has only a private address."""
    authorized_ip_ranges: Sequence[pulumi.Input[str]] | None = None
    """The address ranges that may reach the API. None leaves them as they are on Azure."""
    workload_identity: bool | None = None
    """Whether pods can assume Entra identities. None leaves it as it is on Azure."""
    azure_policy: bool | None = None
    """Whether the Azure Policy add-on runs. None leaves it as it is on Azure."""
    tags: Mapping[str, pulumi.Input[str]] = field(default_factory=dict)
    """The tags of every resource."""
    patches: Mapping[str, Overlay] = field(default_factory=dict)
    """What the stack will put over the children's inputs, so that it is not ignored."""


class AzureCluster(Cluster):
    """An AKS cluster with its resource group, registry and node pools."""

    cluster: aks.ManagedCluster
    """The managed cluster."""
    cluster_id: pulumi.Output[str]
    """The cluster's ID on Azure."""
    registry_url: pulumi.Output[str]
    """The container registry's login server."""

    def __init__(
        self, name: str, args: AzureClusterArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:azure:Cluster", name, args, opts)
        self._args, self._location = args, azure.location_of(args.region)
        nodes = Nodes(
            kubernetes_version=args.kubernetes_version,
            max_pods=args.max_pods,
            subnet_id=args.subnet_id,
            tags=args.tags,
        )
        group = args.resource_group if args.existing_resource_group else self._group(name)
        cluster = self.cluster = self._cluster(name, group, nodes)
        # AKS refuses a change to a pool while it makes another, so each waits for the last.
        earlier: list[pulumi.Resource] = []
        if args.subnet_id is not None and args.grants_subnet_access:
            earlier = [self._subnet_access(cluster, args.subnet_id)]
        for key, spec in sorted(args.pools.items()):
            if key != args.default_pool:
                inputs = separate_pool(key, spec, nodes, group, cluster.name)
                earlier = [self._pool(key, spec, inputs, earlier)]
        self.cluster_id = cluster.id
        self.registry_url = self._registry(name, group)
        cluster_name = azure.cluster_name(args.project, args.namespace)
        self.kubeconfig = kubeconfig(self, args.resource_group, cluster_name, cluster.id)
        self.node_role = cluster.identity_profile.apply(_kubelet_identity)
        if args.subnet_id is not None:
            self.network = pulumi.Output.from_input(args.subnet_id)
        if args.workload_identity is not None:
            self.oidc_issuer = cluster.oidc_issuer_profile.apply(_issuer_url)
        self.register_outputs({"cluster_id": self.cluster_id})

    def _group(self, name: str) -> pulumi.Output[str]:
        inputs = resources.ResourceGroupArgs(
            resource_group_name=self._args.resource_group,
            location=self._location,
            tags=dict(self._args.tags),
        )
        opts = self.child(
            ignore_changes=self._ignored(azure.RESOURCE_GROUP, name, inputs),
            # Deleting a group deletes all that anyone has put in it. An empty one is free.
            retain_on_delete=True,
        )
        made: pulumi.Output[str] = resources.ResourceGroup(name, inputs, opts).name
        return made

    def _registry(self, name: str, group: pulumi.Input[str]) -> pulumi.Output[str]:
        inputs = containerregistry.RegistryArgs(
            resource_group_name=group,
            registry_name=self._args.registry_name
            or azure.registry_name(self._args.project, self._args.namespace),
            location=self._location,
            sku=containerregistry.SkuArgs(name="Standard"),
            tags=dict(self._args.tags),
        )
        opts = self.child(
            data="container images",
            ignore_changes=self._ignored(azure.REGISTRY, name, inputs, _REGISTRY_DEFAULTS),
        )
        server: pulumi.Output[str] = containerregistry.Registry(name, inputs, opts).login_server
        return server

    def _cluster(self, name: str, group: pulumi.Input[str], nodes: Nodes) -> aks.ManagedCluster:
        args = self._args
        inputs = aks.ManagedClusterArgs(
            resource_group_name=group,
            resource_name=azure.cluster_name(args.project, args.namespace),
            location=self._location,
            dns_prefix="Nebari",
            node_resource_group=azure.node_resource_group(args.resource_group),
            kubernetes_version=args.kubernetes_version,
            enable_rbac=True,
            identity=aks.ManagedClusterIdentityArgs(type=aks.ResourceIdentityType.SYSTEM_ASSIGNED),
            sku=aks.ManagedClusterSKUArgs(name="Base", tier="Free"),
            agent_pool_profiles=[
                default_pool(args.default_pool, args.pools[args.default_pool], nodes)
            ],
            tags=dict(args.tags),
        )
        _add_options(inputs, args)
        also = [f"addonProfiles.{each}" for each in _OTHER_ADDONS if inputs.addon_profiles]
        # The tier is only where a cluster starts. Its owner may pay for a higher one.
        paths = self._ignored(azure.CLUSTER, name, inputs, [*also, "sku"])
        # A refresh lists every pool here, at its present size. Sent back so, none is touched.
        if not args.update_default_pool:
            paths.append("agentPoolProfiles")
        opts = self.child(data="every volume's disk, and home directories", ignore_changes=paths)
        return aks.ManagedCluster(name, opts, **_keywords(inputs))

    def _subnet_access(
        self, cluster: aks.ManagedCluster, subnet_id: pulumi.Input[str]
    ) -> pulumi.Resource:
        principal = cluster.identity.apply(_principal)
        name = self.part("subnet-access")
        return assign_role(name, NETWORK_CONTRIBUTOR, principal, subnet_id, self.child())

    def _pool(
        self, key: str, spec: AzurePool, inputs: aks.AgentPoolArgs, after: Sequence[pulumi.Resource]
    ) -> pulumi.Resource:
        name = self.part(key)
        # After creation the size is the autoscaler's, and AKS passes the cluster's tags on.
        also = ["tags", *([] if spec.is_out_of_bounds else ["count"])]
        opts = self.child(
            depends_on=after,
            ignore_changes=self._ignored(azure.POOL, name, inputs, also),
            delete_before_replace=not spec.is_renamed,
        )
        pool: pulumi.Resource = aks.AgentPool(name, opts, **_keywords(inputs))
        return pool

    def _ignored(self, type_: str, name: str, inputs: Any, also: Sequence[str] = ()) -> list[str]:
        patches = self._args.patches
        return ignored(inputs, patches.get(self.patch_key(patches, type_, name), {}), also)


def _issuer_url(profile: "aks.outputs.ManagedClusterOIDCIssuerProfileResponse | None") -> Any:
    return profile and profile.issuer_url


def _principal(identity: "aks.outputs.ManagedClusterIdentityResponse | None") -> Any:
    return identity and identity.principal_id


def _kubelet_identity(profile: Mapping[str, Any] | None) -> Any:
    identity = (profile or {}).get("kubeletidentity")
    return identity and identity.object_id


def _keywords(inputs: aks.ManagedClusterArgs | aks.AgentPoolArgs) -> dict[str, Any]:
    """Return inputs as keywords.

    Given whole, their `resource_name` would collide with the logical name in the SDK.
    """
    keywords = dict(vars(inputs))
    keywords["resource_name_"] = keywords.pop("resource_name")
    return keywords


def _add_options(inputs: aks.ManagedClusterArgs, args: AzureClusterArgs) -> None:
    ranges = args.authorized_ip_ranges
    if args.private or ranges is not None:
        inputs.api_server_access_profile = aks.ManagedClusterAPIServerAccessProfileArgs(
            enable_private_cluster=args.private or None,
            authorized_ip_ranges=None if ranges is None else list(ranges),
        )
    if args.network:
        profile = aks.ContainerServiceNetworkProfileArgs(
            network_plugin=args.network.plugin,
            network_plugin_mode=args.network.plugin_mode,
            network_dataplane=args.network.dataplane,
            network_policy=args.network.policy,
        )
        # The constructor gives these four a value, and each would replace a cluster that differs.
        profile.service_cidr = args.network.service_cidr
        profile.dns_service_ip = args.network.dns_service_ip
        profile.outbound_type = profile.pod_cidr = None
        inputs.network_profile = profile
    if args.workload_identity is not None:
        # AKS cannot switch the issuer off again.
        inputs.oidc_issuer_profile = aks.ManagedClusterOIDCIssuerProfileArgs(enabled=True)
        inputs.security_profile = aks.ManagedClusterSecurityProfileArgs(
            workload_identity=aks.ManagedClusterSecurityProfileWorkloadIdentityArgs(
                enabled=args.workload_identity
            )
        )
    if args.azure_policy is not None:
        policy = aks.ManagedClusterAddonProfileArgs(enabled=args.azure_policy)
        inputs.addon_profiles = {"azurepolicy": policy}
