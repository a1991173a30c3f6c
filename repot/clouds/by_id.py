"""Tells our cluster from another of its name, on clouds that give each an ID."""

from collections.abc import Collection, Sequence

from repot.errors import RefusedError
from repot.model.properties import Properties, reveal
from repot.state.stack_state import StackState


def stored_ids(state: StackState, type_: str) -> set[str]:
    return {str(reveal(each["id"])) for each in state.managed.values() if each["type"] == type_}


def is_ours_among(live: Sequence[Properties], name: str, ours: Collection[str]) -> bool:
    """Return whether our cluster is among these.

    One that was renamed is ours, and one that only has our name is not.
    """
    if any(each["id"] in ours for each in live):
        return True
    namesakes = [each["id"] for each in live if each["name"] == name]
    if namesakes and ours:
        raise RefusedError(
            f"The cluster {name} ({namesakes[0]}) is not this deployment's, which was "
            f"{min(ours)}. Another has been made under its name. Rename that one, and run this "
            "again."
        )
    return bool(namesakes)
