"""Which of the config's node groups a pod selects, and whether such a node can take it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from repot.config.nodes import ROLES, NodeGroup, Taint
from repot.config.problems import nearest
from repot.config.root import Config
from repot.model.amounts import GIGABYTE
from repot.model.clouds.registry import PROVIDER_BLOCKS, PROVIDERS
from repot.model.machines import Machine, machine_named

_INSTANCE_LABELS = ("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type")
_ZONE_LABELS = ("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone")
# The clouds and their drivers put many labels on nodes, all within these domains.
_SYSTEM_DOMAINS = (
    *("kubernetes.io", "k8s.io", "amazonaws.com", "aws", "aws.com", "google.com", "gke.io"),
    *("azure.com", "digitalocean.com", "nvidia.com"),
)
_NARROWING_LABELS = (
    *_ZONE_LABELS,
    *("topology.kubernetes.io/region", "kubernetes.io/arch", "kubernetes.io/os"),
)
# What the kubelet and the pods on every node take for themselves, at most.
_RESERVED_CORES = 0.5


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a pod asks of a node."""

    selector: Mapping[str, Any]
    tolerations: Sequence[Mapping[str, Any]]
    cores: float
    memory: float  # In bytes.
    gpus: float = 0


@dataclass(frozen=True)
class Obstacle:
    """A reason why a pod would wait for a node."""

    need: str  # The field of `Needs` that causes it.
    message: str
    label: str | None = None  # The selector's, if one label causes it.
    is_certain: bool = True


class Placement:
    """The node groups of one config. `machines` has sizes that the cloud has reported."""

    def __init__(self, config: Config, machines: Mapping[str, Machine] | None = None) -> None:
        self._provider = PROVIDERS[config.provider]
        self._block = getattr(config, PROVIDER_BLOCKS[config.provider])
        self._groups: Mapping[str, NodeGroup] = getattr(self._block, "node_groups", {})
        self._labels = {name: self._labels_of(name) for name in self._groups}
        self._machines = machines or {}

    def default_selector(self, role: str) -> dict[str, str]:
        """Return the selector of a role's pods whose profile has none."""
        if self._groups:
            return {self._provider.group_labels[0]: role}
        selector = self._block.node_selectors[role]
        return {selector.key: selector.value}

    def default_tolerations(self, role: str) -> list[dict[str, Any]]:
        """Return the tolerations that every pod of a role has."""
        return [taint.model_dump() for taint in self._taints(role)] if self._groups else []

    def selected_group(self, selector: Mapping[str, Any], preferred: str) -> str | None:
        """Return the group that a selector picks by name, machine type or the group's own label.

        `general` is picked only by its name, since the platform's own pods need that node.
        """
        asked = {k: v for k, v in self._known(selector).items() if k not in _ZONE_LABELS}
        is_named = not asked.keys().isdisjoint(self._provider.group_labels)
        matching = [name for name in self._matching(asked) if is_named or name != "general"]
        if not (asked and matching):
            return None
        return min(matching, key=lambda name: (name != preferred, name in ROLES))

    @staticmethod
    def only_narrows(selector: Mapping[str, Any]) -> bool:
        """Return whether a selector has only labels that the nodes of any group may share."""
        return selector.keys() <= {*_NARROWING_LABELS, *_INSTANCE_LABELS}

    def obstacles(self, needs: Needs) -> list[Obstacle]:
        """Return why no group can take a pod. With no groups in the config, nothing is known."""
        if not self._groups:
            return []
        matching = self._matching(self._known(needs.selector))
        if not matching:
            return [self._mismatch(self._known(needs.selector))]
        by_group = [list(self._obstacles_in(name, needs)) for name in matching]
        best = min(by_group, key=lambda found: (sum(it.is_certain for it in found), len(found)))
        return [*best, *self._unknown_labels(needs.selector)]

    def _labels_of(self, name: str) -> dict[str, list[str] | None]:
        """Return the values that each label can have on the group's nodes. None allows any."""
        group = self._groups[name]
        zones = self._block.zones_of(name) if hasattr(self._block, "zones_of") else None
        return {
            **{key: [value] for key, value in group.own_labels.items()},
            **{key: [name] for key in self._provider.group_labels},
            **dict.fromkeys(_INSTANCE_LABELS, group.instance_types),
            **dict.fromkeys(_ZONE_LABELS, zones),
        }

    def _known(self, selector: Mapping[str, Any]) -> dict[str, str]:
        return {
            key: str(value)
            for key, value in selector.items()
            if value is not None and any(key in labels for labels in self._labels.values())
        }

    def _matching(self, asked: Mapping[str, str]) -> list[str]:
        def has(name: str, key: str) -> bool:
            values = self._labels[name].get(key, [])
            return values is None or asked[key] in values

        return [name for name in self._groups if all(has(name, key) for key in asked)]

    def _mismatch(self, asked: Mapping[str, str]) -> Obstacle:
        for key, value in asked.items():
            if not self._matching({key: value}):
                return Obstacle("selector", self._advice(key, value), key)
        wanted = " and ".join(f"{key}={value}" for key, value in asked.items())
        label = self._provider.group_labels[0]
        others = {key: value for key, value in asked.items() if key != label}
        groups = " or ".join(f"`{label}: {name}`" for name in self._matching(others))
        advice = f"write {groups}" if groups else "keep the labels of one group"
        return Obstacle("selector", f"asks for {wanted}, which no node has together; {advice}")

    def _advice(self, key: str, value: str) -> str:
        if key in self._provider.group_labels:
            by_instance = self._matching({_INSTANCE_LABELS[0]: value})
            meant = " or ".join(by_instance) or nearest(value, self._groups)
            advice = f"did you mean {meant}?" if meant else f"use one of {', '.join(self._groups)}"
            return f"names no node group; {advice}"
        values: set[str] = set()
        for labels in self._labels.values():
            values.update(labels.get(key) or ())
        return f"matches no node group; use {' or '.join(sorted(values))}"

    def _unknown_labels(self, selector: Mapping[str, Any]) -> Iterator[Obstacle]:
        known = self._known(selector)
        if known.keys().isdisjoint(self._provider.group_labels):
            return  # It is meant for nodes that were made by hand.
        for key in selector.keys() - known.keys():
            if selector[key] is not None and not key.partition("/")[0].endswith(_SYSTEM_DOMAINS):
                message = "is a label that the config gives to no node"
                yield Obstacle("selector", message, key, is_certain=False)

    def _taints(self, name: str) -> list[Taint]:
        group, key = self._groups[name], self._provider.spot_taint
        spot = [Taint(key=key, value="spot", effect="NoSchedule")] if key and group.spot else []
        return [*group.taints, *spot]

    def _obstacles_in(self, name: str, needs: Needs) -> Iterator[Obstacle]:
        for taint in self._taints(name):
            if taint.effect != "PreferNoSchedule" and not _tolerates(needs, taint):
                message = (
                    f"leads to the node group {name}, which has the taint {taint.key}; add "
                    "`tolerations` for it beside the selector"
                )
                yield Obstacle("selector", message)
        group = self._groups[name]
        by_machine = []
        for instance in group.instance_types:
            machine = self._machines.get(instance) or machine_named(instance)
            gpus = group.gpu_count(machine.gpus if machine else None)
            by_machine.append(list(_shortages(needs, machine, gpus, f"{name} ({instance})")))
        yield from min(by_machine, key=lambda found: (sum(i.is_certain for i in found), len(found)))


def _tolerates(needs: Needs, taint: Taint) -> bool:
    # The clouds' API servers add a toleration for each extended resource that a pod asks for.
    if needs.gpus and taint.key.endswith("/gpu"):
        return True
    return any(
        each.get("key") in (None, "", taint.key)
        and each.get("effect") in (None, "", taint.effect)
        and (each.get("operator") == "Exists" or (each.get("value") or "") == (taint.value or ""))
        for each in needs.tolerations
    )


def _shortages(
    needs: Needs, machine: Machine | None, gpus: int | None, group: str
) -> Iterator[Obstacle]:
    advice = "lower it, or select a group of larger machines"
    if gpus is not None and needs.gpus > gpus:
        message = f"asks for more GPUs than a node of the group {group} offers, which is {gpus}"
        yield Obstacle("gpus", f"{message}; select a group that has them")
    if machine is None:
        return
    # GKE and AKS keep the most memory back. This is a little above what either does.
    reserved_gigabytes = min(0.3 * machine.gigabytes, 2 + 0.07 * machine.gigabytes)
    for need, asked, has, reserved, unit in (
        ("cores", needs.cores, machine.cores, _RESERVED_CORES, " cores"),
        ("memory", needs.memory / GIGABYTE, machine.gigabytes, reserved_gigabytes, "G"),
    ):
        if asked > has - reserved:
            size = f"a node of the group {group}, which has {has:g}{unit} and needs some for itself"
            verb = "does not fit" if asked >= has else "may not fit"
            yield Obstacle(need, f"{verb} on {size}; {advice}", is_certain=asked >= has)
