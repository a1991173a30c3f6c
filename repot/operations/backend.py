"""A deployment's stacks in one state store."""

from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from pulumi import automation as auto

from repot.config import Config
from repot.engine.events import OnEvent
from repot.engine.ordering import side_by_side
from repot.engine.project import Project
from repot.engine.stack import EngineStack, command_failure
from repot.engine.state import StackState
from repot.engine.stores import folder_of, open_store
from repot.errors import EngineError, RepotError
from repot.model.stages import STAGES, stack_name
from repot.operations.secrets import passphrase_environment, redact


class Backend:
    def __init__(
        self, config_path: Path, config: Config, deployment: str, url: str, emit: OnEvent
    ) -> None:
        self._config_path, self._config, self._emit = config_path, config, emit
        self.deployment = deployment
        self.url = _absolute(url, config_path.parent)
        self.store = open_store(self.url)
        self.states = {stage: StackState() for stage in STAGES}
        self._stacks: dict[str, EngineStack] = {}

    @cached_property
    def project(self) -> Project:
        return Project(self._config_path, self.url, passphrase_environment(self.deployment))

    def name(self, stage: str) -> str:
        return stack_name(self.deployment, stage)

    def stack(self, stage: str) -> EngineStack:
        if stage not in self._stacks:
            self._stacks[stage] = EngineStack(
                self.project, self.name(stage), self._emit, partial(self._redact_failure, stage)
            )
        return self._stacks[stage]

    def existing_stages(self) -> list[str]:
        if self.store is not None and not self.store.exists():
            return []
        try:
            listed = {each.name for each in self.project.workspace().list_stacks()}
        except auto.CommandError as error:
            raise EngineError(f"{self.url} cannot be read: {command_failure(error)}") from None
        return [stage for stage in STAGES if self.name(stage) in listed]

    def load(self, stages: list[str]) -> None:
        self.states |= side_by_side(stages, lambda stage, _: self.stack(stage).state())

    def create_stacks(self, stages: list[str], secrets_provider: str) -> None:
        """An empty stack under another key is made anew, so that all six share one."""
        if self.url.startswith("file://"):
            folder_of(self.url).mkdir(parents=True, exist_ok=True, mode=0o700)
        workspace = self.project.workspace(secrets_provider)

        def create(stage: str, _: object) -> None:
            state = self.states[stage]
            if stage in stages and (state.resources or state.secrets_provider == secrets_provider):
                return
            if stage in stages:
                workspace.remove_stack(self.name(stage))
            (self.project.directory / f"Pulumi.{self.name(stage)}.yaml").unlink(missing_ok=True)
            workspace.create_stack(self.name(stage))

        try:
            create(STAGES[0], None)  # The first one also lays out an empty store.
            side_by_side(STAGES[1:], create)
        except auto.CommandError as error:
            raise EngineError(f"No stack could be made: {command_failure(error)}") from None

    def redact(self, text: str) -> str:
        return redact(text, self._config, self.states.values())

    def _redact_failure(self, stage: str, text: str) -> str:
        with suppress(RepotError):  # The failed run may have drawn secrets of its own.
            self.states[stage] = EngineStack(
                self.project, self.name(stage), self._emit, str
            ).state()
        return self.redact(text)


def _absolute(url: str, folder: Path) -> str:
    """A relative folder is relative to the config, wherever the checkout is."""
    if not url.startswith("file://"):
        return url
    _, mark, options = url.partition("?")
    return f"file://{folder / folder_of(url)}{mark}{options}"
