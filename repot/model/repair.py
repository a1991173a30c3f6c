"""One thing that `recover` finds wrong, with the means to put it right."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Repair:
    """One fault that `recover` has found, and the function that repairs it."""

    kind: str  # Such as "lock", "operation", "release", "volume", "restore" or "rebuild".
    stack: str | None
    message: str  # What is wrong, and what is done about it. It holds no secret.
    apply: Callable[[], None] = field(repr=False, compare=False)
