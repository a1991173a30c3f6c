"""Progress, as the Python API reports it."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from repot.redaction import redact


@dataclass(frozen=True)
class Event:
    """A report of progress, which holds no secret.

    Events come from several threads, one at a time.
    """

    kind: Literal["progress", "resource", "warning", "notice"]
    stack: str | None
    message: str


OnEvent = Callable[[Event], None]


class EventSink:
    """Passes events on one at a time with secrets masked, and each warning only once.

    Once the callback has raised, every later event raises the same error. So it ends the run, even
    if it first came in a thread that nothing waits for.
    """

    def __init__(self, on_event: OnEvent | None) -> None:
        self._on_event, self._emitting = on_event, threading.Lock()
        self._warned: set[str] = set()
        self._failure: BaseException | None = None

    def emit(self, event: Event) -> None:
        with self._emitting:
            if self._failure:
                raise self._failure
            if event.kind == "warning":
                if event.message in self._warned:
                    return
                self._warned.add(event.message)
            try:
                if self._on_event:
                    self._on_event(replace(event, message=redact(event.message)))
            except BaseException as error:
                self._failure = error
                raise

    def warn(self, message: str) -> None:
        self.emit(Event("warning", None, message))

    def warn_about(self, path: object, problems: Iterable[object]) -> None:
        """Give a warning for each problem in a file."""
        for problem in problems:
            self.warn(f"{path}: {problem}")
