"""Replay stacks: their resources and exports, with no engine, cloud or credentials."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from repot.config.lock import Lock
from repot.engine.declaration import Answers, Declaration
from repot.errors import RepotError
from repot.model.properties import Properties
from repot.model.stages import STAGES, stack_name


@dataclass(frozen=True)
class Request:
    stack: str
    config: Path | bytes  # The file, or a whole config with its secrets.
    planned: str
    answers: Answers | None


def planned_text(
    outputs: Mapping[str, Properties], lock: Lock | None, files: Path | None = None
) -> str:
    """What a preview or a replay is told in place of state, the lock file and the saved files."""
    return json.dumps(
        {"outputs": outputs, "lock": lock and lock.model_dump(), "files": files and str(files)}
    )


class Replayer:
    """A child process that loads the SDKs once, and forks for each stack."""

    def __init__(self, config_path: Path, deployment: str, lock: Lock | None = None) -> None:
        self._config_path, self._deployment = config_path, deployment
        self.lock = lock
        self.files: Path | None = None  # Where the saved files are, if not beside the config.
        self._process: subprocess.Popen[bytes] | None = None
        self._busy = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process is not None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)  # With any fork that is at work.
            self._process.communicate()

    def stack(
        self,
        stage: str,
        outputs: Mapping[str, Properties],
        answers: Answers | None = None,
        config: bytes | None = None,
    ) -> Declaration:
        """One stack, given the outputs of those before it and its own from the last run."""
        stack = stack_name(self._deployment, stage)
        planned = planned_text(outputs, self.lock, self.files)
        return self._ask(Request(stack, config or self._config_path, planned, answers))

    def deployment(self, answers: Answers | None = None) -> dict[str, Declaration]:
        """Every stack of a new deployment."""
        declared: dict[str, Declaration] = {}
        for stage in STAGES:
            outputs = {name: each.exports for name, each in declared.items()}
            declared[stage] = self.stack(stage, outputs, answers)
        return declared

    def _ask(self, request: Request) -> Declaration:
        with self._busy:
            # Not multiprocessing, which would run the caller's script again in the child.
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-P", "-m", "repot.engine.replay_server"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C is for the driver, which then ends it.
            )
            assert self._process.stdin and self._process.stdout
            try:
                pickle.dump(request, self._process.stdin)
                self._process.stdin.flush()
                reply: Declaration | Exception = pickle.load(self._process.stdout)
            except (EOFError, BrokenPipeError):
                raise RepotError(f"The replay of {request.stack} ended unexpectedly.") from None
        if isinstance(reply, Exception):
            raise reply
        return reply
