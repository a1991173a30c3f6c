"""A resource with its ancestors. A URN has only their types, and a rename needs their names."""

from collections.abc import Iterator

# From the outermost component to the resource itself, each step as type::name.
Lineage = tuple[str, ...]


def step_of(type_: str, name: str) -> str:
    return f"{type_}::{name}"


def split_step(step: str) -> tuple[str, str]:
    type_, _, name = step.partition("::")
    return type_, name


def type_chain(lineage: Lineage) -> str:
    """Return a lineage's types as a URN spells them."""
    return "$".join(split_step(step)[0] for step in lineage)


def inherited_name(name: str, parent: str, former_parent: str) -> str:
    """Return a child's former name.

    By the engine's rule, a name that starts with its parent's was made from it.
    """
    return former_parent + name.removeprefix(parent) if name.startswith(parent) else name


def followed(descendants: Lineage, parent: str, former_parent: str) -> Iterator[str]:
    """Yield the steps below `parent`, as they were when it was `former_parent`."""
    now, before = split_step(parent)[1], split_step(former_parent)[1]
    for type_, name in map(split_step, descendants):
        now, before = name, inherited_name(name, now, before)
        yield step_of(type_, before)
