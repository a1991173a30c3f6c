"""For clouds that know a cluster by an ID, and take a while to make one."""

from collections.abc import Callable, Collection, Sequence

from repot.engine.processes import pause
from repot.engine.state import StackState
from repot.errors import RefusedError, RepotError
from repot.model.properties import Properties, reveal

CHECKS, PAUSE_SECONDS = 240, 5


def stored_ids(state: StackState, type_: str) -> set[str]:
    return {str(reveal(each["id"])) for each in state.managed.values() if each["type"] == type_}


def is_ours_among(live: Sequence[Properties], name: str, ours: Collection[str]) -> bool:
    """A cluster that was renamed is still ours. One that only has our name is not."""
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


def settled(
    read: Callable[[], Properties | None], progress: Callable[[Properties], str], what: str
) -> Properties | None:
    """Nothing waits for a resource once it is in state, so it must be ready by then.

    `progress` gives "failed", "under way", or anything else for one that is ready.
    """
    for _ in range(CHECKS):
        found = read()
        status = progress(found) if found else ""
        if status == "failed":
            raise RepotError(
                f"The cloud reports {what} as failed. Repair it, or delete it if it is new and "
                "so holds nothing, and run this again."
            )
        if status != "under way":
            return found
        pause(PAUSE_SECONDS)
    raise RepotError(f"The cloud is still working on {what}. Run this again when it has done.")
