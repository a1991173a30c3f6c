"""Nebari's states as a store holds them. This needs no cloud's SDK, so it serves offline too."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class StoredState:
    """The bytes of one stage's state, and where they came from."""

    stage: str
    origin: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class StateLock:
    """OpenTofu's lock on one state."""

    origin: str  # Of the state that is locked.
    note: str | bytes  # The JSON in which OpenTofu describes the holder.
    file: str | None = None  # Set where the lock is released by deleting a file.

    def describe(self) -> str:
        who = self._noted("Who") or "an unknown holder"
        since = self._noted("Created") or "an unknown time"
        release = (
            f"delete {self.file}"
            if self.file
            else f"run `tofu force-unlock {self._noted('ID') or 'LOCK_ID'}` in the stage's folder"
        )
        return (
            f"{self.origin} is locked by {who} since {since}, so Nebari may be changing it. "
            f"Wait for that run to end. If it has died, {release}."
        )

    def _noted(self, key: str) -> str | None:
        try:
            value = json.loads(self.note)[key]
        except (ValueError, LookupError, TypeError, RecursionError):
            return None
        return value if isinstance(value, str) and value.isprintable() else None


@dataclass(frozen=True, kw_only=True)
class Store:
    """The states and locks in one of Nebari's stores."""

    states: list[StoredState]
    locks: list[StateLock]
    place_of: Callable[[str], str]  # Where a stage's state would be.
