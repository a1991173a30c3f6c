"""The `azure` block."""

import re
from collections.abc import Iterator
from ipaddress import ip_address, ip_network
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, Field

from repot.config.base import Cidr, GroupName, IpAddress, Line, Section, matching
from repot.config.findings import Finding
from repot.config.nodes import (
    NodeGroup,
    default_groups,
    has_every_role,
    with_default_taints,
    with_one_instance_type,
)
from repot.model.clouds.azure import EVERYWHERE, PoolSettings

if TYPE_CHECKING:
    from repot.config.root import Config

_BLOCK = "azure"


def _range(text: str) -> str:
    try:
        ip_network(text, strict=False)
    except ValueError:
        raise ValueError("must be an address or a network, such as 203.0.113.0/24") from None
    return text


# Azure allows 90 characters, and the nodes' group adds "-node-resource-group".
ResourceGroupName = Annotated[
    str,
    matching(
        r"[\w.()-]{0,69}[\w()-]",
        "at most 70 letters, digits, '-', '_', '.' or brackets, and not end in '.'",
    ),
]
Region = Annotated[str, matching(r"[A-Za-z][A-Za-z0-9 ]*", "a region, such as Central US")]
AksVersion = Annotated[str, matching(r"1\.\d\d+(?:\.\d+)?", "a version, such as 1.33 or 1.33.2")]
Postfix = Annotated[str, matching(r"[a-z0-9]*", "lower-case letters and digits")]
SubnetId = Annotated[
    str,
    matching(
        r"(?i:/subscriptions/[\w-]+/resourceGroups/[\w.()-]+"
        r"/providers/Microsoft\.Network/virtualNetworks/[\w.-]+/subnets/[\w.-]+)",
        "a subnet's whole ID, as `az network vnet subnet show --query id` prints it",
    ),
]
TagName = Annotated[str, matching(r"[^<>%&\\?/]{1,512}", "a name with none of < > % & \\ ? /")]


class NetworkProfile(Section):
    dumped_if_set = (
        "network_plugin",
        "network_policy",
        "service_cidr",
        "dns_service_ip",
        "docker_bridge_cidr",
    )

    network_plugin: Literal["azure", "kubenet", "none"] | None = None
    network_policy: Literal["azure", "calico", "cilium"] | None = None
    service_cidr: Cidr | None = None
    dns_service_ip: IpAddress | None = None
    docker_bridge_cidr: Line | None = None


class Azure(Section):
    dumped_if_set = ("existing_resource_group", "grant_subnet_access")

    region: Region
    kubernetes_version: AksVersion | None = None
    storage_account_postfix: Postfix | None = None  # Only says where Nebari's states are.
    authorized_ip_ranges: list[Annotated[str, AfterValidator(_range)]] = Field(default=[EVERYWHERE])
    resource_group_name: ResourceGroupName | None = None
    existing_resource_group: bool | None = None  # Whether it is used as it is, and not made.
    node_groups: Annotated[
        dict[GroupName, NodeGroup],
        AfterValidator(has_every_role),
        AfterValidator(with_default_taints),
    ] = default_groups("Standard_D8_v3", "Standard_D4_v3")
    vnet_subnet_id: SubnetId | None = None
    grant_subnet_access: bool | None = None  # Makes the cluster a Network Contributor on it.
    private_cluster_enabled: bool = False
    tags: dict[TagName, str] = Field(default_factory=dict)
    network_profile: NetworkProfile | None = None
    max_pods: Annotated[int, Field(ge=10, le=250)] | None = None
    workload_identity_enabled: bool = False
    azure_policy_enabled: bool | None = None

    def resource_group(self, config: "Config") -> str:
        return self.resource_group_name or config.deployment_name

    def default_pool(self, name: str) -> PoolSettings:
        group = self.node_groups[name]
        return PoolSettings(
            name=name,
            instance=group.instance,
            max_pods=self.max_pods,
            vnet_subnet_id=self.vnet_subnet_id,
            private_cluster_enabled=self.private_cluster_enabled,
            min_nodes=group.min_nodes,
            max_nodes=group.max_nodes,
            kubernetes_version=self.kubernetes_version or "",
        )

    def findings(self, config: "Config") -> Iterator[Finding]:
        yield from with_one_instance_type(_BLOCK, self.node_groups)
        for name in self.node_groups:
            if not re.fullmatch(r"[a-z][a-z0-9]{0,11}", name):
                rule = "must be at most 12 lower-case letters and digits, and start with a letter"
                yield Finding((_BLOCK, "node_groups", name), rule)
        # Nebari's default pool is the first by name, so only an import can tell for the others.
        if min(self.node_groups) == "general":
            yield from self.default_pool_findings("general")
        if self.private_cluster_enabled and self.authorized_ip_ranges not in ([], [EVERYWHERE]):
            message = "cannot be set on a private cluster, which has no public address; remove it"
            yield Finding((_BLOCK, "authorized_ip_ranges"), message)
        if "node_groups" in self.model_fields_set and any(
            re.fullmatch(r"(?i)Standard_D\d+s?_v3", it.instance) for it in self.node_groups.values()
        ):
            message = (
                "has machines of the Dv3 series, for which Azure grants no more quota, and which "
                "it retires in November 2029; use a later one, such as Standard_D4s_v5"
            )
            yield Finding((_BLOCK, "node_groups"), message, warning=True)
        if self.network_profile:
            yield from _network_findings(self.network_profile)

    def default_pool_findings(self, name: str) -> Iterator[Finding]:
        group, path = self.node_groups[name], (_BLOCK, "node_groups", name)
        why = "this is the cluster's default pool"
        if group.spot:
            yield Finding((*path, "spot"), f"cannot be true: {why}; remove it")
        if not group.min_nodes:
            yield Finding((*path, "min_nodes"), f"must be at least 1: {why}")
        if group.taints:
            message = f"has no effect: {why}, which AKS does not taint"
            yield Finding((*path, "taints"), message, warning=True)


def _network_findings(profile: NetworkProfile) -> Iterator[Finding]:
    path = (_BLOCK, "network_profile")
    services, dns = profile.service_cidr, profile.dns_service_ip
    if bool(services) != bool(dns):
        yield Finding(path, "must have both service_cidr and dns_service_ip, or neither")
    elif services and dns and ip_address(dns) not in ip_network(services):
        yield Finding((*path, "dns_service_ip"), "must be an address within service_cidr")
    if profile.network_policy == "cilium" and profile.network_plugin not in (None, "azure"):
        yield Finding((*path, "network_policy"), "can be cilium only with `network_plugin: azure`")
    if profile.docker_bridge_cidr:
        message = "has no effect, since AKS no longer runs Docker; remove it"
        yield Finding((*path, "docker_bridge_cidr"), message, warning=True)
