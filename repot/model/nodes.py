"""A node group, on any cloud, as the guard needs to know it."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class NodeGroup:
    name: str  # In the config.
    labels: Mapping[str, str]  # Those that its nodes have, and no others do.
    renewed_by: frozenset[str]  # The inputs whose update replaces its nodes.
    zone_key: str  # The config key that keeps it in one zone.
