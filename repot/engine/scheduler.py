"""Decides which stacks are previewed or applied at the same time."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import TypeVar

from repot.engine.cli_process import interrupted
from repot.model.properties import package_of
from repot.state.stack_state import ResourceState

T = TypeVar("T")
ResultOf = Callable[[str], T]


def run_concurrently(stages: Sequence[str], work: Callable[[str, ResultOf[T]], T]) -> dict[str, T]:
    """Run `work` for all at once. Through its second argument it can wait for an earlier one.

    After a failure, whatever is under way finishes, and whatever still waits is dropped.
    """
    futures: dict[str, Future[T]] = {}
    stopping = threading.Event()

    def result_of(stage: str) -> T:
        wait([futures[stage]])
        if stopping.is_set():
            raise CancelledError
        return futures[stage].result()

    def run(stage: str) -> T:
        try:
            return work(stage, result_of)
        except BaseException:
            stopping.set()
            raise

    with ThreadPoolExecutor(max(len(stages), 1)) as pool:
        try:
            for stage in stages:
                futures[stage] = pool.submit(run, stage)
            wait(futures.values())
        except BaseException:
            stopping.set()
            # Ctrl-C lets the engines finish the steps that they are in. A second one does not.
            while not all(future.done() for future in futures.values()):
                with suppress(KeyboardInterrupt), interrupted():
                    wait(futures.values())
            raise
    for future in futures.values():
        if (error := future.exception()) and not isinstance(error, CancelledError):
            raise error
    return {stage: future.result() for stage, future in futures.items()}


# The providers of the small stacks. A cloud's takes half a gigabyte, and so does `services`.
_LIGHT = {"kubernetes", "pulumi", "random", "repot", "tls"}


class Turns:
    """One heavy stack at a time, and beside it one light one."""

    def __init__(self) -> None:
        self._heavy, self._light = threading.Lock(), threading.Lock()

    def of(self, resources: Iterable[ResourceState]) -> threading.Lock:
        packages = {package_of(each["type"]) for each in resources}
        return self._light if packages <= _LIGHT else self._heavy
