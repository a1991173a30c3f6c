"""The `ovh` block."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from repot.config.base import GroupName, IpAddress, Section, matching
from repot.config.findings import Finding
from repot.config.nodes import (
    NodeGroup,
    default_groups,
    has_every_role,
    with_default_taints,
    with_one_instance_type,
    without_spot,
)
from repot.model.clouds.ovh import NETWORK, NODES_SUBNET, PLAN

if TYPE_CHECKING:
    from repot.config.root import Config

_BLOCK = "ovh"

Project = Annotated[str, matching(r"[0-9a-f]{32}", "a Public Cloud project's ID: 32 hex digits")]
Region = Annotated[
    str, matching(r"[A-Z][A-Z0-9-]+", "a region in capitals, such as GRA11 or EU-WEST-PAR")
]
Zone = Annotated[str, matching(r"[a-z][a-z0-9-]+", "a zone, such as eu-west-par-a")]
MinorVersion = Annotated[str, matching(r"1\.\d\d+", "a major and minor version, such as 1.33")]
OpenStackId = Annotated[
    str,
    matching(
        r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        "the OpenStack ID, which is a UUID, and not a name or an ID such as pn-1234_0",
    ),
]


def _with_a_general_node(groups: Any) -> Any:
    general = groups.get("general") if isinstance(groups, dict) else None
    if isinstance(general, dict) and general.get("min_nodes") is None:
        return groups | {"general": general | {"min_nodes": 1}}
    return groups


class OvhNodeGroup(NodeGroup):
    availability_zone: Zone | None = None  # A region with several needs it.


class PrivateNetwork(Section):
    id: OpenStackId
    nodes_subnet_id: OpenStackId | None = None
    load_balancers_subnet_id: OpenStackId | None = None
    routing_as_default: bool = False  # Nodes reach the internet through this network.
    gateway: IpAddress | None = None  # In place of the one that its DHCP names.


class Ovh(Section):
    project: Project
    region: Region
    kubernetes_version: MinorVersion | None = None
    plan: Literal["free", "standard"] = "free"
    private_network: PrivateNetwork | None = None
    node_groups: Annotated[
        dict[GroupName, OvhNodeGroup],
        BeforeValidator(_with_a_general_node),
        AfterValidator(has_every_role),
        AfterValidator(with_default_taints),
    ] = default_groups("b3-32", "b3-16")

    @property
    def fixed_settings(self) -> dict[str, str]:
        """The settings that a cluster keeps for life, by dotted key."""
        network = self.private_network
        given = {NETWORK: network.id, NODES_SUBNET: network.nodes_subnet_id} if network else {}
        return {PLAN: self.plan} | {key: value for key, value in given.items() if value}

    def findings(self, config: "Config") -> Iterator[Finding]:
        groups, network = self.node_groups, self.private_network
        yield from without_spot(_BLOCK, groups)
        yield from with_one_instance_type(_BLOCK, groups)
        if groups["general"].min_nodes == 0:
            message = "must be at least 1: the platform's own pods run there"
            yield Finding((_BLOCK, "node_groups", "general", "min_nodes"), message)
        for name, group in groups.items():
            zone = group.availability_zone
            if zone and not zone.startswith(f"{self.region.lower()}-"):
                message = "is a zone of another region; it must start with `region` in lower case"
                yield Finding((_BLOCK, "node_groups", name, "availability_zone"), message)
        if network and network.gateway and not network.routing_as_default:
            message = "needs `routing_as_default: true`; add that, or remove it"
            yield Finding((_BLOCK, "private_network", "gateway"), message)
