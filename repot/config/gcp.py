"""The `google_cloud_platform` block."""

from typing import Annotated

from pydantic import AfterValidator, Field

from repot.config.base import Cidr, GroupName, Line, Positive, Section, Word
from repot.config.nodes import NodeGroup, default_groups, has_every_role, with_default_taints


class GuestAccelerator(Section):
    name: Word
    count: Positive = 1


class GcpNodeGroup(NodeGroup):
    preemptible: bool = False
    labels: dict[str, str] = Field(default_factory=dict)
    guest_accelerators: list[GuestAccelerator] = Field(default_factory=list)


class IpAllocationPolicy(Section):
    cluster_secondary_range_name: str
    services_secondary_range_name: str
    cluster_ipv4_cidr_block: str
    services_ipv4_cidr_block: str


class AuthorizedNetwork(Section):
    cidr_block: Cidr
    display_name: str


class PrivateCluster(Section):
    enable_private_nodes: bool
    enable_private_endpoint: bool
    master_ipv4_cidr_block: str


class GoogleCloudPlatform(Section):
    region: Word
    project: Line
    kubernetes_version: Word | None = None
    availability_zones: list[Word] = Field(default_factory=list)
    release_channel: Word = "UNSPECIFIED"
    node_groups: Annotated[
        dict[GroupName, GcpNodeGroup],
        AfterValidator(has_every_role),
        AfterValidator(with_default_taints),
    ] = default_groups("e2-standard-8", "e2-standard-4")
    tags: list[str] = Field(default_factory=list)
    networking_mode: Word = "ROUTE"
    network: Line = "default"
    subnetwork: Line | None = None
    ip_allocation_policy: IpAllocationPolicy | None = None
    master_authorized_networks_config: AuthorizedNetwork | None = None
    private_cluster_config: PrivateCluster | None = None
