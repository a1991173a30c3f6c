"""What the searches for live resources share. Each Pulumi package has a search of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar, cast

from repot.errors import RepotError
from repot.model.properties import Properties

T = TypeVar("T")

# These exist only in state, and in whatever uses them.
GENERATING_PACKAGES = ("random", "tls")


@dataclass(frozen=True)
class Found:
    """A live resource that a search has found."""

    id: str
    # Beside the inputs, those that a program reads. A refresh brings the rest.
    outputs: Properties = field(default_factory=dict, repr=False)
    # Its creation was cut short in a way that no refresh would show.
    is_unfinished: bool = False
    live: Properties = field(default_factory=dict, repr=False)  # Shaped like the inputs.
    field_manager: str | None = None


class Search(Protocol):
    """Looks for declared resources in the live system, and changes nothing."""

    def find(self, type_: str, inputs: Properties) -> Found | None:
        """Return the live resource, or None. Raise if that is unclear, or if there are two."""


def at_most_one(candidates: Sequence[T], key: str, what: str) -> T | None:
    """Return the one candidate, if any, and raise if there are several. `key` names its ID."""
    if len(candidates) > 1:
        names = " and ".join(sorted(cast(Mapping[str, str], each)[key] for each in candidates))
        raise RepotError(
            f"There are {names}, and either could be {what}. "
            "Delete the one that is not in use, and run this again."
        )
    return candidates[0] if candidates else None
