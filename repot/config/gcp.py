"""The `google_cloud_platform` block."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, Field, field_serializer

from repot.config.base import (
    Cidr,
    GroupName,
    LabelKey,
    LabelValue,
    Line,
    Positive,
    Section,
    Word,
    distinct,
    matching,
    or_blank,
)
from repot.config.findings import Finding
from repot.config.nodes import (
    NodeGroup,
    default_groups,
    has_every_role,
    with_default_taints,
    with_one_instance_type,
)
from repot.model.clouds.gcp import BLOCK

if TYPE_CHECKING:
    from repot.config.root import Config

_NAME = r"[a-z](?:[a-z0-9-]{0,61}[a-z0-9])?"
_PROJECT = rf"(?:[a-z0-9.-]+:)?{_NAME}"
_LINK = r"(?:https://(?:www|compute)\.googleapis\.com/compute/\w+/)?"
_NAME_RULE = "lower-case letters, digits and '-', starting with a letter"

Name = Annotated[str, matching(_NAME, f"a name of {_NAME_RULE}")]
ProjectId = Annotated[str, matching(_PROJECT, "a project's ID, such as my-lab-123456")]
GkeVersion = Annotated[
    str,
    matching(r"1\.\d\d+(?:\.\d+(?:-gke\.\d+)?)?", "a version such as 1.32 or 1.32.9-gke.1092000"),
]
Network = Annotated[
    str,
    matching(
        rf"(?:{_LINK}projects/{_PROJECT}/global/networks/)?{_NAME}",
        "a network's name, or projects/<project>/global/networks/<name>",
    ),
]
Subnetwork = Annotated[
    str,
    matching(
        rf"(?:{_LINK}projects/{_PROJECT}/regions/{_NAME}/subnetworks/)?{_NAME}",
        "a subnet's name, or projects/<project>/regions/<region>/subnetworks/<name>",
    ),
]
Range = Annotated[
    str, matching(r"(?:\d{1,3}(?:\.\d{1,3}){3})?/\d\d?", "a range such as 10.4.0.0/14, or /14")
]
# Nebari's default is an empty list, which leaves the choice to a look-up.
Zones = Annotated[list[Name], AfterValidator(distinct), AfterValidator(lambda it: it or None)]


class GuestAccelerator(Section):
    name: Name
    count: Positive = 1


class GcpNodeGroup(NodeGroup):
    dumped_if_set = ("availability_zones",)

    preemptible: bool = False
    labels: dict[LabelKey, LabelValue] = Field(default_factory=dict)
    guest_accelerators: list[GuestAccelerator] = Field(default_factory=list)
    availability_zones: Zones | None = None  # In place of the block's.

    @property
    def own_labels(self) -> dict[str, str]:
        return self.labels

    def gpu_count(self, built_in: int | None) -> int | None:
        return sum(each.count for each in self.guest_accelerators) or built_in


class IpAllocationPolicy(Section):
    cluster_secondary_range_name: Annotated[Name, or_blank] = ""
    services_secondary_range_name: Annotated[Name, or_blank] = ""
    cluster_ipv4_cidr_block: Annotated[Range, or_blank] = ""
    services_ipv4_cidr_block: Annotated[Range, or_blank] = ""

    @property
    def range_names(self) -> list[str]:
        names = self.cluster_secondary_range_name, self.services_secondary_range_name
        return list(filter(None, names))


class AuthorizedNetwork(Section):
    cidr_block: Cidr
    display_name: Annotated[Line, or_blank] = ""


class PrivateCluster(Section):
    enable_private_nodes: bool
    enable_private_endpoint: bool = False
    master_ipv4_cidr_block: Annotated[
        Cidr, matching(r"[\d.]+/28", "an IPv4 /28, such as 172.16.0.0/28"), or_blank
    ] = ""


class GoogleCloudPlatform(Section):
    region: Word
    project: ProjectId
    kubernetes_version: GkeVersion | None = None
    availability_zones: Zones | None = None
    release_channel: Literal["UNSPECIFIED", "RAPID", "REGULAR", "STABLE", "EXTENDED"] = (
        "UNSPECIFIED"
    )
    node_groups: Annotated[
        dict[GroupName, GcpNodeGroup],
        AfterValidator(has_every_role),
        AfterValidator(with_default_taints),
    ] = default_groups("e2-standard-8", "e2-standard-4")
    tags: Annotated[list[Name], AfterValidator(distinct)] = Field(default_factory=list)
    networking_mode: Literal["ROUTE", "ROUTES", "VPC_NATIVE"] = "ROUTE"
    network: Network = "default"
    subnetwork: Subnetwork | None = None
    ip_allocation_policy: IpAllocationPolicy | None = None
    master_authorized_networks_config: AuthorizedNetwork | None = None
    private_cluster_config: PrivateCluster | None = None

    @field_serializer("availability_zones")
    def _as_nebari_dumps(self, zones: list[str] | None) -> list[str]:
        return zones or []

    def zones_of(self, group: str) -> list[str] | None:
        """Return the zones in which a group starts nodes, or None if they are yet to be chosen."""
        return self.node_groups[group].availability_zones or self.availability_zones

    def findings(self, config: "Config") -> Iterator[Finding]:
        # The shortest limit is that of the nodes' service account, which has this name.
        if not re.fullmatch(r"[a-z][a-z0-9-]{4,28}[a-z0-9]", config.deployment_name):
            message = f"with '-' and `namespace`, must make 6 to 30 {_NAME_RULE}, for Google Cloud"
            yield Finding(("project_name",), message, given=(("namespace",),))
        yield from self._about_places()
        yield from self._about_groups()
        yield from self._about_ranges()
        yield from self._about_privacy()

    def _about_places(self) -> Iterator[Finding]:
        if not re.fullmatch(r"[a-z]+-[a-z]+\d+", self.region):
            yield Finding((BLOCK, "region"), "must be a region, such as us-central1")
            return
        lists = {(BLOCK,): self.availability_zones} | {
            (BLOCK, "node_groups", name): group.availability_zones
            for name, group in self.node_groups.items()
        }
        for path, zones in lists.items():
            if not all(zone.startswith(f"{self.region}-") for zone in zones or ()):
                message = "has a zone of another region; each must start with `region`"
                yield Finding((*path, "availability_zones"), message, given=((BLOCK, "region"),))

    def _about_groups(self) -> Iterator[Finding]:
        yield from with_one_instance_type(BLOCK, self.node_groups)
        for name, group in self.node_groups.items():
            path = BLOCK, "node_groups", name
            if len(name) > 40 or not re.fullmatch(_NAME, name):
                yield Finding(path, f"must have a name of at most 40 {_NAME_RULE}")
            if name == "default-pool":
                yield Finding(path, "has the name of the pool that goes with a new cluster")
            if group.spot and group.preemptible:
                yield Finding((*path, "spot"), "cannot be true with `preemptible`; keep one")

    def _about_ranges(self) -> Iterator[Finding]:
        policy, path = self.ip_allocation_policy, (BLOCK, "ip_allocation_policy")
        if policy is None:
            return
        if self.networking_mode != "VPC_NATIVE":
            yield self._needs_native(path)
        blocks = policy.cluster_ipv4_cidr_block or policy.services_ipv4_cidr_block
        if policy.range_names and blocks:
            yield Finding(path, "takes either names of ranges or CIDR blocks, and has both")
        if policy.range_names and not self.subnetwork:
            message = "names ranges of a subnet, so it needs `subnetwork`"
            yield Finding(path, message, given=((BLOCK, "subnetwork"),))

    def _about_privacy(self) -> Iterator[Finding]:
        private, path = self.private_cluster_config, (BLOCK, "private_cluster_config")
        if private and private.enable_private_nodes and self.networking_mode != "VPC_NATIVE":
            yield self._needs_native((*path, "enable_private_nodes"))
        networks = BLOCK, "master_authorized_networks_config"
        may_hide = (
            private and private.enable_private_nodes and self.master_authorized_networks_config
        )
        if private and private.enable_private_endpoint and not may_hide:
            message = f"needs `enable_private_nodes` and `{networks[1]}`"
            yield Finding((*path, "enable_private_endpoint"), message, given=(networks,))

    @staticmethod
    def _needs_native(path: tuple[str, ...]) -> Finding:
        message = "needs `networking_mode: VPC_NATIVE`"
        return Finding(path, message, given=((BLOCK, "networking_mode"),))
