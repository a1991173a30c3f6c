"""Operations on one stack, through the Automation API."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from pulumi import automation as auto

from repot.engine.cli_process import cancel
from repot.engine.events import Event, OnEvent
from repot.engine.fork_client import Hosting, forked
from repot.engine.install import pulumi_command
from repot.engine.policies import PolicyError, violation_in, without_colour
from repot.engine.preview import CHANGES, Preview, is_shown, read_preview
from repot.engine.project import AutomationStack, Project
from repot.errors import EngineError, RepotError
from repot.model.outputs import DRIVER_VARIABLE, PLANNED_VARIABLE, WARNING_PREFIX
from repot.model.properties import (
    Properties,
    label,
    short_type,
    urn_name,
    urn_type,
)
from repot.redaction import register
from repot.state.backups import Backups
from repot.state.stack_state import ROOT, ResourceState, StackState

# Most steps wait for a cluster or a cloud, so the default of four for each core is too few.
_PARALLEL = 32
_CHECKPOINT_VERSION = 3
# With this, a refresh or a destroy does not ask a language host for the packages that it has.
_INLINE = "--exec-kind=auto.inline"


class PulumiStack:
    """The real `Stack`. That protocol describes the methods."""

    def __init__(
        self,
        project: Project,
        name: str,
        emit: OnEvent,
        redact: Callable[[str], str],
        backups: Backups | None = None,
        hide: Callable[[str], str] = str,
    ) -> None:
        self.name, self._backups, self._project = name, backups, project
        self._emit, self._redact, self._hide = emit, redact, hide
        self._workspace = project.workspace()
        self._stack = AutomationStack(name, self._workspace)
        # A field that kubectl or OpenTofu last set is theirs, and would conflict with the plan.
        self.set_program_environment({"PULUMI_K8S_ENABLE_PATCH_FORCE": "true"})
        # Deployments share CRDs. A plan refuses to create any other object that exists.
        self.set_program_environment({"PULUMI_K8S_UPSERT_EXISTING_OBJECTS": "true"})
        self._policy_packs: list[str] = []
        self._callback_error: BaseException | None = None

    def state(self) -> StackState:
        state = StackState.from_export(self.checkpoint())
        register(state.generated_secrets)
        return state

    def checkpoint(self) -> Properties:
        with self._explained("could not be read"):
            return dict(self._stack.export_stack().deployment or {})

    def encrypted_resources(self) -> list[ResourceState]:
        return list(json.loads(self._export())["deployment"]["resources"])

    def overwrite(self, resources: Sequence[ResourceState]) -> None:
        # The present state names the key, which encrypts whatever is marked secret.
        deployment = {**json.loads(self._export())["deployment"], "resources": resources}
        self.restore({"version": _CHECKPOINT_VERSION, "deployment": deployment})

    def restore(self, exported: Properties) -> None:
        # Not the SDK's `import_stack`, which can leave the plaintext in a temporary file.
        with self._changing("could not be written"):
            self._run("stack", "import", given=json.dumps(exported))

    def refresh(self, only: Sequence[str] = ()) -> None:
        with self._changing("could not be refreshed") as events, self._flags(_INLINE):
            self._stack.refresh(target=list(only) or None, **self._options(events))

    @contextmanager
    def refreshed(self, only: Sequence[str] = ()) -> Iterator[None]:
        # The refreshed state gets no backup, since it may have forgotten data.
        before = self._export()
        if self._backups:
            self._backups.add(self.name, before)
        try:
            with self._explained("could not be refreshed") as events, self._flags(_INLINE):
                self._stack.refresh(target=list(only) or None, **self._options(events))
            yield
        except BaseException:
            with self._explained("could not be put back"):
                self._run("stack", "import", given=before)
            raise

    def set_program_environment(self, variables: Mapping[str, str]) -> None:
        self._workspace.env_vars = {**self._workspace.env_vars, **variables}

    def set_policy_packs(self, folders: Sequence[str]) -> None:
        self._policy_packs = list(folders)

    def preview(self, stored: StackState, planned: str, refresh: bool = True) -> Preview:
        with (
            self._explained("could not be planned") as events,
            self._hosted({PLANNED_VARIABLE: planned}),
            # Otherwise it stops at the first protected deletion, and hides the rest.
            self._flags("--ignore-protect", _refreshing(refresh)),
        ):
            result = self._stack.preview(policy_packs=self._policy_packs, **self._options(events))
        return read_preview(self.name, events, result.change_summary, stored, self._hide)

    def up(self, only: Sequence[str] = ()) -> None:
        with (
            self._changing("failed to deploy") as events,
            self._hosted({}),
            self._flags(_refreshing(False)),
        ):
            options = self._options(events, report=True)
            self._stack.up(target=list(only) or None, policy_packs=self._policy_packs, **options)

    def cancel(self) -> None:
        cancel(self._workspace.work_dir, self.name)

    def change_passphrase(self, passphrase: str) -> None:
        with self._changing("could not be given the new passphrase"):
            self._run("stack", "change-secrets-provider", "passphrase", given=f"{passphrase}\n")

    def destroy(self, keep_protected: bool) -> None:
        with (
            self._changing("could not be destroyed") as events,
            self._flags(_INLINE, _refreshing(False)),
        ):
            options = self._options(events, report=True)
            self._stack.destroy(exclude_protected=keep_protected, **options)

    def set_protection(self, urns: Collection[str], protected: bool) -> None:
        if not urns:
            return
        verb = "protect" if protected else "unprotect"
        with self._changing(f"could not {verb} its data"):
            self._run("state", verb, *urns, "--yes")

    def _export(self) -> str:
        """Return the state as JSON, with its secrets encrypted."""
        with self._explained("could not be read"):
            return self._run("stack", "export")

    def _run(self, *arguments: str, given: str = "") -> str:
        place, variables = self._workspace.work_dir, self._workspace.env_vars
        command = [*arguments, "--stack", self.name]
        return str(pulumi_command().run(command, place, variables, given=given).stdout)

    @contextmanager
    def _flags(self, *flags: str) -> Iterator[None]:
        usual = self._workspace.flags
        self._workspace.flags = [*usual, *flags]
        try:
            yield
        finally:
            self._workspace.flags = usual

    @contextmanager
    def _hosted(self, variables: Mapping[str, str]) -> Iterator[None]:
        """Host the program in a fork.

        Pulumi's own language host would list every package, and load the SDKs anew.
        """
        told = {**self._workspace.env_vars, **variables}
        told[DRIVER_VARIABLE] = str(self._project.config_path)
        with (
            forked(Hosting(self._project.program), self.name, told) as port,
            self._flags(f"--client=127.0.0.1:{port}", _INLINE),
        ):
            yield

    def _back_up(self, even_if_empty: bool = False) -> None:
        if self._backups:
            with self._explained("could not be backed up"):
                self._backups.add(self.name, self._run("stack", "export"), even_if_empty)

    @contextmanager
    def _changing(self, failure: str) -> Iterator[list[auto.EngineEvent]]:
        self._back_up()
        has_succeeded = False
        try:
            with self._explained(failure) as events:
                yield events
            has_succeeded = True
        finally:  # So that the newest backup has the secrets that this run drew.
            with suppress(RepotError, OSError):
                self._back_up(even_if_empty=has_succeeded)

    def _options(self, events: list[auto.EngineEvent], report: bool = False) -> dict[str, Any]:
        def on_event(event: auto.EngineEvent) -> None:
            events.append(event)
            try:
                pass_on(event)
            except BaseException as error:  # The engine would wait for its answer for ever.
                self._callback_error = error
                self.cancel()

        def pass_on(event: auto.EngineEvent) -> None:
            if event.diagnostic_event and WARNING_PREFIX in event.diagnostic_event.message:
                text = without_colour(event.diagnostic_event.message).partition(WARNING_PREFIX)[2]
                if event.diagnostic_event.severity == "warning":
                    self._emit(Event("warning", self.name, text))
            if (broken := violation_in(event)) and not broken.is_mandatory:
                about = f" to {label(broken.urn)}" if broken.urn else ""
                said = f"The policy {broken.policy} objects{about}: {broken.message}"
                self._emit(Event("warning", self.name, self._hide(said)))
            done = event.res_outputs_event and event.res_outputs_event.metadata
            if report and done and done.op.value in CHANGES and is_shown(done):
                kind = short_type(done.type)
                self._emit(
                    Event("resource", self.name, f"{done.op.value}d {kind} {urn_name(done.urn)}")
                )

        # With `run_program`, a refresh gives the stored resource the program's new options, and
        # so hides a changed `replacement_trigger` from the guard and from `protect`.
        return {"on_event": on_event, "parallel": _PARALLEL, "color": "never", "run_program": False}

    @contextmanager
    def _explained(self, failure: str) -> Iterator[list[auto.EngineEvent]]:
        events: list[auto.EngineEvent] = []
        try:
            yield events
        except auto.CommandError as error:
            self._raise_callback_error()
            if broken := [it for it in map(violation_in, events) if it and it.is_mandatory]:
                hidden = [replace(it, message=self._hide(it.message)) for it in broken]
                raise PolicyError(list(dict.fromkeys(hidden))) from None
            cause = self._redact("\n".join(_diagnostics(events)) or command_failure(error))
            raise EngineError(f"The stack {self.name} {failure}:\n{cause}") from None
        except KeyboardInterrupt:
            self._callback_error = None  # Ctrl-C also ends the reader of a pipe.
            raise
        self._raise_callback_error()

    def _raise_callback_error(self) -> None:
        error, self._callback_error = self._callback_error, None
        if error:
            raise error from None


def _refreshing(refresh: bool) -> str:
    """Return the flag for either choice. The SDK has none that overrides the project's default."""
    return f"--refresh={str(refresh).lower()}"


def command_failure(error: auto.CommandError) -> str:
    """Return a failed command's standard error. Its standard output may hold a decrypted state."""
    return str(error).rpartition(" stderr: ")[2].strip()


def _diagnostics(events: list[auto.EngineEvent]) -> Iterator[str]:
    for event in events:
        said = event.diagnostic_event
        if said and said.severity == "error" and (text := without_colour(said.message)):
            if text in ("update failed", "preview failed"):
                continue
            about = f"{urn_name(said.urn)}: " if said.urn and urn_type(said.urn) != ROOT else ""
            yield f"  {about}{text}"
