"""Runs the Pulumi program in forks of one child process, which loads the SDKs only once."""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from repot.errors import RepotError
from repot.state.run_processes import MARK_VARIABLE, THIS_RUN


@dataclass(frozen=True)
class Hosting:
    """Asks a fork to be the language host of one preview or update. It answers with its port."""

    program: Path | None  # The operator's own project, if there is one.


class _Server:
    """One for all threads. It runs while any of them holds it."""

    def __init__(self) -> None:
        self._turn, self._holders = threading.Lock(), 0

    def hold(self, provider: str) -> None:
        with self._turn:
            if not self._holders:
                self._start(provider)
            self._holders += 1

    def release(self) -> None:
        with self._turn:
            self._holders -= 1
            if not self._holders:
                self._control.close()
                with suppress(ProcessLookupError):
                    os.killpg(self._process.pid, signal.SIGKILL)  # With any fork that is at work.
                self._process.wait()

    def fork(self) -> Connection:
        ours, theirs = socket.socketpair()
        with self._turn, ours, theirs:
            socket.send_fds(self._control, [b"."], [theirs.fileno()])
            ours.setblocking(True)  # Whatever default timeout the caller has set.
            return Connection(ours.detach())

    def _start(self, provider: str) -> None:
        self._control, theirs = socket.socketpair()
        with theirs:
            # Not multiprocessing, which would run the caller's script again in the child.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "repot.engine.fork_server", provider],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env={**os.environ, MARK_VARIABLE: THIS_RUN},
                start_new_session=True,  # Ctrl-C is for the driver, which then ends it.
            )


_server = _Server()


@contextmanager
def shared_fork_server(provider: str = "") -> Iterator[None]:
    """Start loading the SDKs now, and keep them for each replay and engine run in a block.

    Without a provider, each fork that needs a cloud's SDK loads it for itself.
    """
    _server.hold(provider)
    try:
        yield
    finally:
        _server.release()


@contextmanager
def forked(request: object, stack: str, variables: dict[str, str]) -> Iterator[Any]:
    """Yield the answer of a fork with these extra variables. It lives until the block ends."""
    with shared_fork_server(), ExitStack() as held:
        try:
            fork = held.enter_context(_server.fork())
            fork.send((request, Path.cwd(), {**os.environ, **variables}))
            answer = fork.recv()
        except (EOFError, ConnectionError):
            raise RepotError(f"The program of {stack} ended unexpectedly.") from None
        if isinstance(answer, Exception):
            raise answer
        yield answer
