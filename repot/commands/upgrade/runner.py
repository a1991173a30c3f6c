"""Moves a deployment's config, lock and records to an upgrade's target, or previews that."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from repot.commands.deploy.command import deploy
from repot.commands.import_ import cutover
from repot.commands.plan.planner import Planner
from repot.config import ConfigError
from repot.config.lock import RECORD_OUTPUT, Identity, Lock, Record, Upgrades, write_lock
from repot.config.nebari_export import read_text
from repot.deployment.deployment import Deployment
from repot.deployment.load import load
from repot.deployment.open import open_deployment
from repot.engine.scheduler import run_concurrently
from repot.errors import RefusedError
from repot.guard.data_loss import unapproved_steps
from repot.guard.plan import Confirm, Plan
from repot.model.files import replace_file
from repot.model.properties import Properties
from repot.model.stages import STAGES
from repot.state.stack_state import ROOT, ResourceState
from repot.version import VERSION

# An edited copy of a config. By its stem it has the same lock, state and project.
_DRAFT_SUFFIX = ".upgrading"


@dataclass(frozen=True)
class UpgradeTarget:
    """The config and the record of upgrades that a deployment has after a step."""

    text: str  # Of the config.
    upgrades: Upgrades
    lifts_holds: bool = False
    release: str | None = None  # Another software release than it has.


class UpgradeRunner:
    """Previews, records and deploys the target of an upgrade's step."""

    def __init__(
        self,
        deployment: Deployment,
        data: Collection[str] = (),
        outage: Collection[str] = (),
        skipped_checks: Collection[str] = (),
    ) -> None:
        self.deployment, self.allowed_data, self.allowed_outage = deployment, {*data}, {*outage}
        self.skipped_checks = skipped_checks
        self._approved: Plan | None = None
        self._ask_again: Confirm = lambda plan: False

    @property
    def upgrades(self) -> Upgrades:
        return self.deployment.lock.upgrades or Upgrades()

    @property
    def text(self) -> str:
        return read_text(self.deployment.path)

    def preview(self, target: UpgradeTarget, consent: Collection[str] = ()) -> Plan:
        draft = self.deployment.path.with_suffix(_DRAFT_SUFFIX)
        try:
            draft.touch(mode=0o600)
            draft.write_bytes(target.text.encode())
            try:
                trial = open_deployment(draft, None, any_release=True)
            except ConfigError as error:
                raise ConfigError(self.deployment.path, error.problems) from None
            trial.emit, trial.lock = self.deployment.emit, _lock_at(trial.lock, target)
            trial.lock.identity.require_same(trial.config)
            for stage, state in trial.backend.states.items():
                moved = _at(list(state.resources.values()), target)
                resources = {entry["urn"]: entry for entry in moved}
                trial.backend.assume(stage, replace(state, resources=resources))
            allowed = {*self.allowed_data, *consent}
            with Planner(trial, (), False, allowed, self.allowed_outage) as planner:
                return planner.combine(planner.plan_all())
        finally:
            draft.unlink(missing_ok=True)

    def approve(self, plan: Plan, ask_again: Confirm) -> None:
        self._approved, self._ask_again = plan, ask_again

    def commit(self, target: UpgradeTarget) -> None:
        """Write the target into the config, the stacks' records and the lock file.

        It deploys nothing, and is safe to repeat.
        """
        deployment, backend = self.deployment, self.deployment.backend
        with backend.leased():
            backend.require_no_crash()
            deployment.require_unedited()
            self._write_config(target.text)
            if target.lifts_holds:
                for stage in (it for it in STAGES if backend.states[it].status == "held"):
                    cutover.pass_fields(deployment, stage)

            def record(stage: str, _: object) -> None:
                stored = backend.entries(stage)
                if (moved := _at(stored, target)) != stored:
                    backend.overwrite(stage, moved)

            record(STAGES[0], None)  # Its lock prevails.
            run_concurrently(STAGES[1:], record)
            deployment.lock = _lock_at(deployment.lock, target)
            write_lock(deployment.path, deployment.lock)

    def deploy(self, *only: str, consent: Collection[str] = (), is_rescue: bool = False) -> None:
        """Deploy the approved plan.

        A new version may read a resource otherwise, so one more update needs no approval.
        """

        def confirm(plan: Plan) -> bool:
            assert self._approved
            more = [
                it for it in unapproved_steps(self._approved.steps, plan.steps) if it.op != "update"
            ]
            return is_rescue or not more or self._ask_again(plan)

        deploy(
            self.deployment.path,
            only=only,
            confirm=confirm,
            allow_data_loss={*self.allowed_data, *consent},
            allow_outage=self.allowed_outage,
            skip_checks=self.skipped_checks,
            on_event=self.deployment.emit,
        )
        self.deployment.backend.load()

    def finish(self) -> None:
        self.commit(UpgradeTarget(self.text, self.upgrades.model_copy(update={"under_way": None})))

    def _write_config(self, text: str) -> None:
        path = self.deployment.path.resolve()
        if path.read_bytes() != text.encode():
            replace_file(path, text.encode())
        self.deployment.config = load(self.deployment.path)


def _identity_at(identity: Identity, target: UpgradeTarget) -> Identity:
    return identity.model_copy(update={"release": target.release or identity.release})


def _lock_at(lock: Lock, target: UpgradeTarget) -> Lock:
    return lock.model_copy(
        update={"identity": _identity_at(lock.identity, target), "upgrades": target.upgrades}
    )


def _at(resources: list[ResourceState], target: UpgradeTarget) -> list[ResourceState]:
    """Return a stack's resources, with its record as the target has it."""

    def moved(root: ResourceState) -> ResourceState:
        record = Record.from_outputs(root["outputs"])
        if record is None or record.lock is None:
            raise RefusedError("A stack is unfinished, or has no lock. Run `repot deploy` first.")
        changes = {
            "identity": _identity_at(record.identity, target),
            "lock": _lock_at(record.lock, target),
            "repot": VERSION,  # An older one would pass over the upgrades.
            "status": None if target.lifts_holds else record.status,
        }
        dumped = record.model_copy(update=changes).model_dump(exclude_none=True)
        outputs: Properties = root["outputs"] | {RECORD_OUTPUT: dumped}
        return root | {"outputs": outputs}

    return [moved(each) if each["type"] == ROOT else each for each in resources]
