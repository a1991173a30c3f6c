"""What every cloud takes alike from the config's node groups."""

from repot.components.kit.site import Taint
from repot.config.nodes import NodeGroup


def taints(group: NodeGroup) -> list[Taint]:
    return [Taint(each.key, each.value or "", each.effect) for each in group.taints]
