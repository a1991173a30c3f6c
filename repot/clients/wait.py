"""Waits for things to go or to settle, and never for ever."""

from collections.abc import Callable, Collection
from typing import TypeVar

import tenacity

from repot.engine.cli_process import pause
from repot.errors import RepotError
from repot.model.properties import Properties

T = TypeVar("T")
# A cloud goes on after whoever asked has gone, and a cluster takes about ten minutes.
_SETTLING_SECONDS = 1200


def wait_until_empty(seconds: float, remaining: Callable[[], list[T]]) -> list[T]:
    """Ask until nothing remains, and return what still does when the time is up."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_result(bool),
        stop=tenacity.stop_after_delay(seconds),
        wait=tenacity.wait_exponential(multiplier=0.5, exp_base=1.3, max=10),
        sleep=pause,
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )
    return retrying(remaining)


def wait_until_ready(
    read: Callable[[], Properties | None],
    status_of: Callable[[Properties], str | None],
    what: str,
    under_way: Collection[str],
    failed: Collection[str] = (),
) -> Properties | None:
    """Wait until a resource is ready, and return it. Nothing waits for one once it is in state."""
    found: Properties | None = None

    def unsettled() -> list[Properties]:
        nonlocal found
        found = read()
        return [found] if found and status_of(found) in under_way else []

    if wait_until_empty(_SETTLING_SECONDS, unsettled):
        raise RepotError(f"The cloud is still working on {what}. Run this again when it has done.")
    if found and status_of(found) in failed:
        raise RepotError(
            f"The cloud reports {what} as failed. Repair it, or delete it if it is new and so "
            "holds nothing, and run this again."
        )
    return found
