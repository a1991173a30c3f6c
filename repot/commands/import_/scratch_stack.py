"""Tries a state in a store of its own, so that a failure leaves no stack behind."""

import secrets
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from pulumi import automation as auto

from repot.config import Config
from repot.config.lock import Lock
from repot.engine.events import Event, OnEvent
from repot.engine.preview import Change
from repot.engine.project import Project
from repot.engine.pulumi_stack import PulumiStack, command_failure
from repot.engine.replay import planned_text
from repot.engine.scheduler import Turns, run_concurrently
from repot.errors import EngineError
from repot.migrate.assessment import StackVerdict
from repot.migrate.checkpoint import checkpoint, with_status
from repot.model.stages import STAGES, stack_name, upstream
from repot.state.stack_state import ResourceState, StackState


class ScratchStack:
    """Reads the live system, and writes only under `scratch`, with a key that nobody keeps."""

    def __init__(
        self,
        config_path: Path,
        config: Config,
        scratch: Path,
        emit: OnEvent,
        redact: Callable[[str], str],
    ) -> None:
        self._deployment, self._emit, self._redact = config.deployment_name, emit, redact
        (store := scratch / "store").mkdir()
        settings = {
            "PULUMI_CONFIG_PASSPHRASE": secrets.token_urlsafe(32),
            "PULUMI_SKIP_CHECKPOINTS": "true",  # Nothing here has to survive a crash.
        }
        self._project = Project(config_path, f"file://{store}", settings, scratch / "project")
        self._creating, self._turns = threading.Lock(), Turns()

    def run(
        self, verdicts: Mapping[str, StackVerdict], lock: Lock, files: Path
    ) -> dict[str, list[ResourceState]]:
        """Try each stack out, add to its verdict, and return its entries as refreshed."""
        exports = {stage: each.stack.declaration.exports for stage, each in verdicts.items()}

        def rehearse(stage: str, _: object) -> list[ResourceState]:
            outputs = {each: exports[each] for each in (*upstream(stage), stage)}
            return self._rehearse(verdicts[stage], planned_text(outputs, lock, files))

        # The last stack takes longest, so it goes first.
        return run_concurrently(STAGES[::-1], rehearse)

    def _rehearse(self, verdict: StackVerdict, planned: str) -> list[ResourceState]:
        mapped = verdict.stack
        resources = with_status(checkpoint(mapped, differing=verdict.findings), "imported")
        if not (mapped.matched or mapped.lacking):
            return resources
        refreshed, changes = self.try_out(mapped.stage, resources, planned)
        verdict.rehearsed(StackState.from_export({"resources": refreshed}), changes)
        return refreshed

    def try_out(
        self, stage: str, resources: list[ResourceState], planned: str
    ) -> tuple[list[ResourceState], list[Change]]:
        """Return the resources as a refresh leaves them, and what a deploy would then change.

        A refresh drops whatever it cannot find, protected or not, and reports success.
        """
        stack = self._new_stack(stage)
        self._emit(Event("progress", stack.name, "checking"))
        stack.overwrite(resources)
        with self._turns.of(resources):
            stack.refresh()
            refreshed = stack.checkpoint()
            preview = stack.preview(StackState.from_export(refreshed), planned, refresh=False)
        return list(refreshed["resources"]), preview.changes

    def _new_stack(self, stage: str) -> PulumiStack:
        name = stack_name(self._deployment, stage)
        try:
            with self._creating:  # The first one also lays out the store.
                self._project.workspace("passphrase").create_stack(name)
        except auto.CommandError as error:
            raise EngineError(f"No trial stack could be made: {command_failure(error)}") from None
        return PulumiStack(self._project, name, self._emit, self._redact)
