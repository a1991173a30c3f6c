"""The stacks in one state store, through the Pulumi CLI."""

from collections.abc import Iterator
from contextlib import contextmanager

from pulumi import automation as auto

from repot.engine.events import OnEvent
from repot.engine.install import ensure_cli, pulumi_command
from repot.engine.project import Project
from repot.engine.protocol import Redact
from repot.engine.pulumi_stack import PulumiStack, command_failure
from repot.errors import EngineError
from repot.state.backups import Backups


class PulumiEngine:
    """The real `Engine`. That protocol describes the methods."""

    def __init__(self, project: Project, emit: OnEvent) -> None:
        self._project, self._emit = project, emit

    def require_installed(self) -> None:
        ensure_cli(self._emit)
        pulumi_command()

    def resource_counts(self) -> dict[str, int]:
        with _failing_with(""):
            stacks = self._project.workspace().list_stacks()
        return {stack.name: stack.resource_count or 0 for stack in stacks}

    def create_stack(self, name: str, secrets_provider: str, key_of: str | None = None) -> None:
        self._project.forget_key(name)
        if key_of:
            self._project.share_key(key_of, name)
        with _failing_with("No stack could be made: "):
            self._project.workspace(secrets_provider).create_stack(name)

    def remove_stack(self, name: str) -> None:
        with _failing_with("A stack could not be removed: "):
            self._project.workspace().remove_stack(name, preserve_config=True)
        self._project.forget_key(name)

    def stack(
        self, name: str, redact: Redact, backups: Backups | None = None, hide: Redact = str
    ) -> PulumiStack:
        return PulumiStack(self._project, name, self._emit, redact, backups, hide)


@contextmanager
def _failing_with(heading: str) -> Iterator[None]:
    try:
        yield
    except auto.CommandError as error:
        raise EngineError(f"{heading}{command_failure(error)}") from None
