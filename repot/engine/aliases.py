"""Resolves a registration's aliases to URNs, by the rules of the engine's step generator."""

from collections.abc import Iterator, Mapping

from repot.engine.declaration import Registration
from repot.model.lineage import inherited_name
from repot.model.properties import Properties, urn_name, urn_type

_ROOT = "pulumi:pulumi:Stack"


def former_urns(new: Registration, registered: Mapping[str, Registration]) -> list[str]:
    """Return the URNs that a resource's aliases give, in the engine's order.

    The engine follows the one URN that a parent has in state, and this follows all.
    """

    def formers_of(urn: str) -> list[str]:
        return registered[urn].former_urns if urn in registered else []

    def resolved(alias: Properties) -> Iterator[str]:
        if "urn" in alias:
            yield alias["urn"]
            return
        spec = alias["spec"]
        stack, project = new.urn.removeprefix("urn:pulumi:").split("::")[:2]
        prefix = f"urn:pulumi:{spec.get('stack', stack)}::{spec.get('project', project)}"
        parents = ["" if spec.get("noParent") else new.parent]
        if given := spec.get("parentUrn"):
            parents = [given, *formers_of(given)]
        for parent in parents:
            chain = chain_under(parent, spec.get("type", new.type))
            yield f"{prefix}::{chain}::{spec.get('name', new.name)}"

    own = [urn for alias in new.aliases for urn in resolved(alias)]
    inherited = [
        _inherited(urn, new.parent, former_parent)
        for former_parent in formers_of(new.parent)
        for urn in (new.urn, *own)
    ]
    return [urn for urn in dict.fromkeys([*own, *inherited]) if urn != new.urn]


def chain_under(parent: str, type_: str) -> str:
    """Return the types in a child's URN: those of all its ancestors but the stack, and its own."""
    ancestry = parent.split("::")[2] if parent else ""
    return type_ if ancestry in ("", _ROOT) else f"{ancestry}${type_}"


def _inherited(urn: str, parent: str, former_parent: str) -> str:
    name = inherited_name(urn_name(urn), urn_name(parent), urn_name(former_parent))
    return "::".join([*parent.split("::")[:2], chain_under(former_parent, urn_type(urn)), name])
