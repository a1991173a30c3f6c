"""How a cluster sits in a network that exists already."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class PodRanges:
    """The address ranges of pods and Services.

    They are either names of the subnet's secondary ranges, or blocks for GKE to add to it.
    """

    pods_name: str | None = None
    services_name: str | None = None
    pods_block: str | None = None
    services_block: str | None = None


@dataclass(frozen=True, kw_only=True)
class Privacy:
    """Which parts of a GKE cluster have no public address."""

    nodes: bool
    endpoint: bool = False
    control_plane_block: str | None = None


@dataclass(frozen=True, kw_only=True)
class Network:
    """The network of a GKE cluster."""

    path: str  # projects/<project>/global/networks/<name>
    subnetwork: str | None = None
    vpc_native: bool = True
    ranges: PodRanges | None = None
    privacy: Privacy | None = None
    # The blocks that may reach the API, each with its name. If there is none, all may.
    authorized: Mapping[str, str] | None = None
