"""How a cluster sits in a network that exists already."""

from collections.abc import Mapping
from dataclasses import dataclass

import pulumi


@dataclass(frozen=True, kw_only=True)
class GcpPodRanges:
    """The address ranges of pods and Services.

    They are either names of the subnet's secondary ranges, or blocks for GKE to add to it.
    """

    pods_name: pulumi.Input[str] | None = None
    """The name of the secondary range for pods."""
    services_name: pulumi.Input[str] | None = None
    """The name of the secondary range for Services."""
    pods_block: pulumi.Input[str] | None = None
    """A block to add for pods."""
    services_block: pulumi.Input[str] | None = None
    """A block to add for Services."""


@dataclass(frozen=True, kw_only=True)
class GcpPrivacy:
    """Which parts of a GKE cluster have no public address."""

    nodes: bool
    """Whether the nodes have none."""
    endpoint: bool = False
    """Whether the API has none."""
    control_plane_block: pulumi.Input[str] | None = None
    """The control plane's private address range."""


@dataclass(frozen=True, kw_only=True)
class GcpNetwork:
    """The network of a GKE cluster."""

    path: pulumi.Input[str] = "default"
    """The network, as `projects/<project>/global/networks/<name>`, or by its name alone."""
    subnetwork: pulumi.Input[str] | None = None
    """The nodes' subnetwork."""
    vpc_native: bool = True
    """Whether pods have addresses of the VPC. If not, GKE makes routes for them."""
    ranges: GcpPodRanges | None = None
    """The ranges of pods and Services. With none, GKE chooses."""
    privacy: GcpPrivacy | None = None
    """The parts that have no public address."""
    authorized: Mapping[str, str] | None = None
    """The blocks that may reach the API, each with its name. With none, all may."""
