"""Runs the Pulumi CLI so that Ctrl-C stops it cleanly, and so that nothing outlives it unseen."""

import os
import signal
import subprocess
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from weakref import WeakSet

from pulumi import automation as auto
from pulumi.automation.errors import create_command_error

from repot.engine.garbage_collection import GO_SETTINGS
from repot.state.run_processes import MARK_VARIABLE, THIS_RUN, end, marked

# The others only read or write state, take a moment, and are best left to finish.
_INTERRUPTIBLE = ("destroy", "preview", "refresh", "up")

_engines: dict[subprocess.Popen[str], str] = {}  # With the folder that each runs in.
_cancelled: WeakSet[subprocess.Popen[str]] = WeakSet()
_starting = threading.Lock()
_stopping = threading.Event()


class Command(auto.PulumiCommand):
    """The Pulumi CLI, run so that it can be stopped and found again."""

    def run(
        self,
        args: list[str],
        cwd: str,
        additional_env: Mapping[str, str],
        on_output: object = None,
        on_error: object = None,
        given: str = "",
    ) -> auto.CommandResult:
        mark = f"{THIS_RUN}.{uuid.uuid4().hex}"
        environment = {**GO_SETTINGS, **os.environ, **additional_env}
        environment["PULUMI_AUTOMATION_API"] = "true"
        is_engine = args[0] in _INTERRUPTIBLE
        with _starting:
            if is_engine and _stopping.is_set():
                raise KeyboardInterrupt
            # In a session of its own it gets each Ctrl-C once, from us. Two would abort it.
            process = subprocess.Popen(
                [self.command, "--non-interactive", *args],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=cwd,
                env=environment | {MARK_VARIABLE: mark},
                encoding="utf-8",
                start_new_session=True,
            )
            if is_engine:
                _engines[process] = cwd
        try:
            output, errors = _outcome(process, given)
        finally:
            _engines.pop(process, None)
            if is_engine and process.returncode:
                end(marked(mark))
        result = auto.CommandResult(stdout=output, stderr=errors, code=process.returncode)
        if result.code and is_engine and _stopping.is_set():
            raise KeyboardInterrupt
        if result.code:
            raise create_command_error(result)
        return result


def _outcome(process: subprocess.Popen[str], given: str) -> tuple[str, str]:
    try:
        return process.communicate(given)
    except KeyboardInterrupt:
        while process.returncode is None:
            with suppress(KeyboardInterrupt), interrupted():
                process.communicate()
        raise


@contextmanager
def interrupted() -> Iterator[None]:
    """Pass one Ctrl-C on to every engine, and let no new one start meanwhile."""
    with _starting:
        _stopping.set()
        for engine in list(_engines):
            if engine in _cancelled:  # It is stopping already.
                _cancelled.discard(engine)
            else:
                engine.send_signal(signal.SIGINT)
    try:
        yield
    finally:
        _stopping.clear()


def cancel(folder: str, stack: str) -> None:
    """Stop one stack's engine as Ctrl-C would, and leave the others at work."""
    with _starting:
        for engine, place in list(_engines.items()):
            is_meant = place == folder and isinstance(engine.args, list) and stack in engine.args
            if is_meant and engine not in _cancelled and not _stopping.is_set():
                _cancelled.add(engine)
                engine.send_signal(signal.SIGINT)


def pause(seconds: float) -> None:
    """Sleep in any thread, until the time is up or Ctrl-C is pressed."""
    if _stopping.wait(seconds):
        raise KeyboardInterrupt
