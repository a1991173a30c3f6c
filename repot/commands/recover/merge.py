"""Joins the entries that a stack's state has with those made from the live system."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter

from repot.model.properties import Properties
from repot.state.edits import completed
from repot.state.stack_state import ResourceState


def joined(entries: Iterable[ResourceState], former: Mapping[str, str]) -> list[ResourceState]:
    """Merge entries in dependency order. Of two with one URN, the later prevails.

    `former` maps a URN that is referred to, to the one that its resource has in state.
    """
    listed = list(entries)
    by_urn = {each["urn"]: each for each in listed if not each.get("delete")}
    linked = {urn: _relinked(each, by_urn, former) for urn, each in by_urn.items()}
    order = TopologicalSorter({urn: _rests_on(each) for urn, each in linked.items()})
    replaced = [_relinked(each, by_urn, former) for each in listed if each.get("delete")]
    return [*(linked[urn] for urn in order.static_order()), *replaced]


def _relinked(
    entry: ResourceState, entries: Mapping[str, ResourceState], former: Mapping[str, str]
) -> ResourceState:
    def present(urns: Sequence[str] | None) -> list[str]:
        return [known for urn in urns or () if (known := former.get(urn, urn)) in entries]

    links: Properties = {}
    if parent := entry.get("parent"):
        links["parent"] = former.get(parent, parent)
    if reference := entry.get("provider"):
        (urn,) = present([reference.rpartition("::")[0]])
        links["provider"] = f"{urn}::{entries[urn]['id']}"
    if "dependencies" in entry:
        links["dependencies"] = present(entry["dependencies"])
    if by_property := entry.get("propertyDependencies"):
        links["propertyDependencies"] = {key: present(on) for key, on in by_property.items()}
    return completed(entry, links)


def _rests_on(entry: ResourceState) -> list[str]:
    by_property = [urn for on in entry.get("propertyDependencies", {}).values() for urn in on]
    provider = entry.get("provider", "").rpartition("::")[0]
    direct = [entry.get("parent"), provider, entry.get("deletedWith")]
    return [*filter(None, direct), *entry.get("dependencies", ()), *by_property]
