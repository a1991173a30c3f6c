"""What a crashed run leaves besides its state: processes that outlived it, and stacks' locks."""

import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import psutil
import tenacity

from repot.engine.cli_process import pause
from repot.errors import RepotError
from repot.model.plurals import counted
from repot.model.repair import Repair
from repot.state.lease import Holder, Lease
from repot.state.run_processes import end, is_running, marked
from repot.state.stack_locks import read_locks, remove_lock
from repot.state.store import Store

ENGINE_STOPS_WITHIN_SECONDS = 600


class StaleLocks:
    """Finds and removes the locks and processes of a crashed run.

    In a store that only Pulumi can read, none can be seen.
    """

    def __init__(self, lease: Lease | None, pulumi: Store | None, stacks: Sequence[str]) -> None:
        self._lease, self._pulumi, self._stacks = lease, pulumi, stacks

    def repairs(self) -> list[Repair]:
        """Return a repair for each stale lock. Raise if its run may still be alive."""
        if self._lease is None or self._pulumi is None:
            return []
        crashed = self._lease.crashed()
        if orphans := _orphans(crashed):
            left = counted(len(orphans), "process", "processes")
            message = f"A crashed run has left {left} on this machine."
            apply = partial(self._stop_and_unlock, crashed)
            return [Repair(kind="process", stack=None, message=message, apply=apply)]
        return self._locks(self._pulumi, crashed)

    def require_no_live_run(self) -> None:
        if self._lease:
            self._lease.require_free()

    def forget(self) -> None:
        if self._lease:
            self._lease.forget_crashed()

    def _locks(self, pulumi: Store, crashed: Sequence[Holder]) -> list[Repair]:
        repairs = []
        for stack in self._stacks:
            for lock in read_locks(pulumi, stack):
                if not lock.is_dead(crashed):
                    raise RepotError(
                        f"{stack} is locked by {lock}, which may still be at work. Wait for it. "
                        "If you are sure that it has ended, run the lines that `repot prepare` "
                        f"prints, and then: pulumi cancel --stack {stack}"
                    )
                message = f"{stack} is locked by {lock}, which has ended."
                apply = partial(remove_lock, pulumi, lock)
                repairs.append(Repair(kind="lock", stack=stack, message=message, apply=apply))
        return repairs

    def _stop_and_unlock(self, crashed: Sequence[Holder]) -> None:
        """Stop the processes of crashed runs, and remove their locks.

        An engine is left to finish its steps and save them. Plugins without one never end.
        """
        stopped = _orphans(crashed)
        for engine in _engines(crashed):
            with suppress(psutil.NoSuchProcess):
                engine.send_signal(signal.SIGINT)
        if running := _patiently(_engines, crashed):
            raise RepotError(f"Process {running[0].pid} of the crashed run is still at work.")

        def remaining(holders: Sequence[Holder]) -> list[psutil.Process]:
            end(orphans := _orphans(holders))
            return orphans

        _patiently(remaining, crashed)
        # A process that is being killed loses its environment, and so its mark, before it ends.
        _patiently(lambda: [each for each in stopped if is_running(each.pid)])
        for repair in self.repairs():
            repair.apply()


_patiently = tenacity.Retrying(
    retry=tenacity.retry_if_result(bool),
    stop=tenacity.stop_after_delay(ENGINE_STOPS_WITHIN_SECONDS),
    wait=tenacity.wait_fixed(0.2),
    sleep=pause,
    retry_error_callback=lambda last: last.outcome and last.outcome.result(),
)


def _orphans(crashed: Sequence[Holder]) -> list[psutil.Process]:
    runs = {each.run for each in crashed if each.run and each.has_ended_here}
    return [process for run in runs for process in marked(run)]


def _engines(crashed: Sequence[Holder]) -> list[psutil.Process]:
    """Return the Pulumi processes of crashed runs, each of which leads a session of its own."""
    found = []
    for each in _orphans(crashed):
        with suppress(ProcessLookupError):
            found += [each] if os.getsid(each.pid) == each.pid else []
    return found
