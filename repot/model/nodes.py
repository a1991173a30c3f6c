"""A node group, on any cloud, as the guard and the checks need to know it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

# From the driver to the program, as JSON: how many nodes each group has now. Most clouds refuse
# new bounds that exclude a group's size, unless a size comes with them.
NODE_COUNTS_VARIABLE = "REPOT_NODE_COUNTS"
# Likewise: the cluster's Kubernetes version, which its cloud may have raised.
RUNNING_VERSION_VARIABLE = "REPOT_KUBERNETES_VERSION"
# Holds the group's name, where the cloud's own label will not do.
GROUP_LABEL = "nebari.dev/node_group"


@dataclass(frozen=True, kw_only=True)
class NodeGroup:
    """A node group on any cloud."""

    name: str  # In the config.
    labels: Mapping[str, str]  # Those that its nodes have, and no others do.
    min_nodes: int  # In all zones together. A deploy fails unless that many become Ready.
    renewed_by: frozenset[str]  # The inputs whose update replaces its nodes.
    zone_key: str  # The config key that keeps it in one zone.
    stops_others: bool = False  # It is part of the cluster, whose changes reach every node.


def version_numbers(version: str) -> tuple[int, ...]:
    """Return the numbers of a version in any cloud's spelling, such as 1.33 or 1.33.1-do.2."""
    return tuple(map(int, re.findall(r"\d+", version)))


def minor_version(version: str, ahead: int = 0) -> str:
    major, minor, *_ = version_numbers(version)
    return f"{major}.{minor + ahead}"


def is_within(version: str, wanted: str) -> bool:
    """Return whether a version is `wanted`, or one of its patches."""
    numbers = version_numbers(wanted)
    return version_numbers(version)[: len(numbers)] == numbers


def forced_size(least: int, most: int, current: int | None) -> int | None:
    """Return the size that a pool must be given, or None to leave it to the autoscaler.

    Providers send a size with every change of bounds, and clouds refuse one outside them.
    """
    if least == most:
        return least
    if current is None or least <= current <= most:
        return None
    return min(max(current, least), most)
