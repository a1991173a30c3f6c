"""Waits for things to go, and never for ever."""

from collections.abc import Callable
from typing import TypeVar

import tenacity

from repot.engine.processes import pause

T = TypeVar("T")


def left_after(seconds: float, remaining: Callable[[], list[T]]) -> list[T]:
    """Asks until nothing remains, and gives what still does when the time is up."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_result(bool),
        stop=tenacity.stop_after_delay(seconds),
        wait=tenacity.wait_exponential(multiplier=0.5, exp_base=1.3, max=10),
        sleep=pause,
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )
    return retrying(remaining)
