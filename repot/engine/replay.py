"""Replay stacks: their resources and exports, with no engine, cloud or credentials."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, cast

from repot.config.lock import Lock
from repot.engine.declaration import Answers, Declaration
from repot.engine.fork_client import forked, shared_fork_server
from repot.model.properties import Properties
from repot.model.stages import STAGES, stack_name


@dataclass(frozen=True)
class Request:
    """What a fork needs in order to replay one stack."""

    stack: str
    config: Path | bytes  # The file, or a whole config with its secrets.
    planned: str
    answers: Answers | None
    program: Path | None = None  # The operator's own project.
    settings: Mapping[str, str] = field(default_factory=dict)  # The stack's Pulumi config.


def planned_text(
    outputs: Mapping[str, Properties], lock: Lock | None, files: Path | None = None
) -> str:
    """Return what a preview or a replay gets in place of state, the lock and the saved files."""
    return json.dumps(
        {"outputs": outputs, "lock": lock and lock.model_dump(), "files": files and str(files)}
    )


class Replayer:
    """Replays one deployment's stacks. As a context, it loads the SDKs only once for all."""

    def __init__(self, config_path: Path, deployment: str, lock: Lock | None = None) -> None:
        self._config_path, self._deployment = config_path, deployment
        self.lock = lock
        self.files: Path | None = None  # Where the saved files are, if not beside the config.
        self.program: Path | None = None
        self.settings: Mapping[str, Mapping[str, str]] = {}  # By stack.
        self._held = ExitStack()

    def __enter__(self) -> Self:
        self._held.enter_context(shared_fork_server())
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def stack(
        self,
        stage: str,
        outputs: Mapping[str, Properties],
        answers: Answers | None = None,
        config: bytes | None = None,
    ) -> Declaration:
        """Replay one stack, given the outputs of those before it and its own from the last run."""
        stack = stack_name((self.lock and self.lock.stack_prefix) or self._deployment, stage)
        planned = planned_text(outputs, self.lock, self.files)
        request = Request(
            stack,
            config or self._config_path,
            planned,
            answers,
            self.program,
            self.settings.get(stack, {}),
        )
        with forked(request, stack, {}) as declared:
            return cast(Declaration, declared)

    def deployment(
        self, answers: Answers | None = None, config: bytes | None = None
    ) -> dict[str, Declaration]:
        """Replay every stack of a new deployment."""
        declared: dict[str, Declaration] = {}
        for stage in STAGES:
            outputs = {name: each.exports for name, each in declared.items()}
            declared[stage] = self.stack(stage, outputs, answers, config)
        return declared
