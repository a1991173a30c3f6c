"""A node group, on any cloud, as the guard and the checks need to know it."""

from collections.abc import Mapping
from dataclasses import dataclass

# From the driver to the program, as JSON: how many nodes each group has now. Most clouds refuse
# new bounds that exclude a group's size, unless a size comes with them.
NODE_COUNTS_VARIABLE = "REPOT_NODE_COUNTS"
# Holds the group's name, where the cloud's own label will not do.
GROUP_LABEL = "nebari.dev/node_group"


@dataclass(frozen=True, kw_only=True)
class NodeGroup:
    name: str  # In the config.
    labels: Mapping[str, str]  # Those that its nodes have, and no others do.
    min_nodes: int  # In all zones together. A deploy fails unless that many become Ready.
    renewed_by: frozenset[str]  # The inputs whose update replaces its nodes.
    zone_key: str  # The config key that keeps it in one zone.
    stops_others: bool = False  # It is part of the cluster, whose changes reach every node.
