"""Progress, as the Python API reports it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Event:
    """It holds no secret. Events come from several threads, one at a time."""

    kind: Literal["progress", "resource", "warning", "notice"]
    stack: str | None
    message: str


OnEvent = Callable[[Event], None]
