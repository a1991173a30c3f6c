"""One plan over all stacks, each seeing what its upstream is planned to export."""

import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Self

from repot.config.validating import DEFAULT_CONFIG, ConfigPath
from repot.engine.declaration import Declaration
from repot.engine.events import OnEvent
from repot.engine.ordering import ResultOf, side_by_side
from repot.engine.previews import Change, Preview
from repot.engine.programs import kept_loaded
from repot.engine.replay import Replayer, planned_text
from repot.engine.state import StoredAnswers
from repot.errors import EngineError, RepotError
from repot.guard.foreseeing import in_a_new_cluster, new_cluster, outside_cluster, with_replacements
from repot.guard.judging import Consent, losses, steps_of
from repot.guard.plan import Plan, Refusal, make_plan
from repot.model.nodes import RUNNING_VERSION_VARIABLE
from repot.model.properties import UNKNOWN, Properties, leaves, urn_name
from repot.model.stages import STAGES, stage_named, upstream
from repot.operations.backups.age import backup_remark
from repot.operations.deployment import buckets
from repot.operations.deployment.digests import config_digest
from repot.operations.deployment.fingerprints import is_as_last_applied
from repot.operations.deployment.identity import require_not_renamed, require_same_state_type
from repot.operations.deployment.opening import Deployment
from repot.operations.deployment.volumes import with_retained_disks
from repot.operations.plans.charts import chart_losses
from repot.operations.plans.explaining import explained
from repot.operations.plans.objections import Objections
from repot.operations.plans.previewing import live_preview
from repot.operations.plans.stage_plan import StagePlan, same_upstream
from repot.operations.recovery.lost_state import require_none_forgotten

# Each one is an engine, a Python process and its providers.
PREVIEWS_AT_ONCE = 3


@kept_loaded()
def plan(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    only: Collection[str] = (),
    changed_only: bool = False,
    allow_data_loss: Collection[str] = (),
    allow_outage: Collection[str] = (),
    explain: bool = False,
    on_event: OnEvent | None = None,
) -> Plan:
    """What `deploy` would do with the same arguments. It changes nothing.

    A refusal over data is returned as `Plan.refused`, not raised.
    """
    deployment = Deployment(config, on_event)
    require_not_renamed(deployment)  # First, since it can name the key.
    deployment.require_unclaimed()
    require_none_forgotten(deployment)
    with Planner(deployment, only, changed_only, allow_data_loss, allow_outage) as planner:
        planned = planner.combine(planner.plan_all(), explain)
    buckets.require_possible(deployment, planned)
    return planned


class Planner:
    def __init__(
        self,
        deployment: Deployment,
        only: Collection[str],
        changed_only: bool,
        allow_data_loss: Collection[str],
        allow_outage: Collection[str] = (),
    ) -> None:
        name = deployment.config.deployment_name
        self._deployment, self._backend = deployment, deployment.backend
        self._chosen = chosen_stages(deployment, only)
        self._changed_only = changed_only
        self._consent = Consent(as_names(allow_data_loss), as_names(allow_outage))
        self._replayer = Replayer(deployment.path, name, deployment.lock)
        deployment.restore_saved_files()
        self._turn = threading.Semaphore(PREVIEWS_AT_ONCE)

    def __enter__(self) -> Self:
        self._replayer.__enter__()
        return self

    def __exit__(self, *details: object) -> None:
        self._replayer.__exit__(*details)

    def plan_all(self) -> dict[str, StagePlan]:
        require_not_renamed(self._deployment)
        self.look_at_cloud()
        return side_by_side(STAGES, self._plan_and_say)

    def look_at_cloud(self) -> None:
        """Tells the program what the cloud has changed by itself."""
        if self._backend.states["cluster"].managed:
            cloud, config = self._deployment.cloud, self._deployment.config
            running = {RUNNING_VERSION_VARIABLE: cloud.kubernetes_version(config, 0) or ""}
            self._backend.stack("cluster").tell_program(cloud.live_environment(config) | running)

    def preview_as_stored(self, stage: str, refresh: bool) -> Preview:
        """With the outputs that its upstream has now, whatever is pending there."""
        states = self._backend.states
        outputs = {each: states[each].outputs for each in (*upstream(stage), stage)}
        planned = planned_text(outputs, self._deployment.lock)
        with self._turn:
            return self._backend.stack(stage).preview(states[stage], planned, refresh)

    def plan_stage(self, stage: str, given: Mapping[str, Properties]) -> StagePlan:
        state = self._backend.states[stage]
        if stage not in self._chosen or (
            self._changed_only and is_as_last_applied(self._deployment, stage, given)
        ):
            return self._skipped(stage, given)
        self._deployment.say("progress", stage, "planning")
        for urn in state.pending:
            self._deployment.say(
                "warning",
                stage,
                f"A run was cut short on {urn_name(urn)}, which may exist unrecorded.",
            )
        outputs = {**given, stage: state.outputs}
        declared = cache(partial(self._replayer.stack, stage, outputs, StoredAnswers(state)))
        if (skipped := self._skipped(stage, given)).is_held:
            return self._plan_held(stage, skipped, self._preview(stage, outputs))
        if stage == "cluster":
            self._deployment.cloud.require_unchanged(self._deployment.config, state.outputs)
        try:
            preview = self._preview(stage, outputs)
        except EngineError as error:
            return self._refuse_resizing(stage, given, declared, error)
        if state.managed and UNKNOWN in leaves(dict(given)):
            preview = replace(preview, changes=with_replacements(preview.changes, declared, state))
        objections = self._objections(stage, preview, declared)
        lost = [each for each in objections if each.kind == "data" and each.fate != "emptied"]
        return StagePlan(
            given=given,
            outputs=preview.outputs,
            steps=steps_of(self._backend.name(stage), preview.changes, objections),
            losses=lost,
            objections=objections,
            renamed={each.was: each.urn for each in preview.changes if each.was},
            outdated_providers=preview.outdated_providers,
            has_work=bool(preview.changes or lost)
            or preview.rewrites_state
            or preview.outputs != state.outputs,
        )

    def combine(self, planned: Mapping[str, StagePlan], explain: bool = False) -> Plan:
        steps = [step for each in planned.values() if not each.is_foreseen for step in each.steps]
        swept = [step for each in planned.values() if each.is_foreseen for step in each.steps]
        refusals = self._consent.withheld([o for each in planned.values() for o in each.objections])
        if refusals or explain:
            renamed = {was: urn for each in planned.values() for was, urn in each.renamed.items()}
            steps, refusals = explained(
                self._deployment, self._replayer, steps, refusals, renamed, explain
            )
            refusals = with_retained_disks(self._deployment, refusals)
        if cause := new_cluster(steps):
            lost = {o.urn for each in planned.values() if each.is_foreseen for o in each.objections}
            swept = [replace(it, keys=cause.keys) if it.data else it for it in swept]
            refusals = [replace(it, keys=cause.keys) if it.urn in lost else it for it in refusals]
        steps += swept
        deferred = [self._backend.name(stage) for stage, each in planned.items() if each.deferred]
        loses_data = any(each.kind == "data" for each in refusals)
        held = [stage for stage, each in planned.items() if each.is_held]
        return replace(
            make_plan(config_digest(self._deployment.config), steps, refusals, deferred),
            last_backup=backup_remark(self._deployment) if loses_data else "",
            held_stacks=tuple(map(self._backend.name, held)),
            held=tuple(step for stage in held for step in planned[stage].held_steps),
        )

    def _objections(
        self, stage: str, preview: Preview, declared: Callable[[], Declaration]
    ) -> list[Refusal]:
        deployment, state = self._deployment, self._backend.states[stage]
        if not state.managed:
            return []
        if stage == "services" and preview.changes:
            require_same_state_type(deployment)
        lost = losses(preview.changes, preview.found, state)
        return [
            *lost,
            *chart_losses(deployment, stage, preview.changes, declared),
            *Objections(deployment, stage, declared).to(preview.changes, lost),
        ]

    def _refuse_resizing(
        self,
        stage: str,
        given: Mapping[str, Properties],
        declared: Callable[[], Declaration],
        error: EngineError,
    ) -> StagePlan:
        """The API server fails the preview of a smaller claim or a moved volume, naming no key."""
        state, refusals = self._backend.states[stage], []
        with suppress(RepotError):
            updates = [Change("update", urn, ("spec",)) for urn in state.data]
            refusals = Objections(self._deployment, stage, declared).to_sizes(updates)
        if not refusals:
            raise error
        changes = [each for each in updates if any(each.urn == one.urn for one in refusals)]
        steps = steps_of(self._backend.name(stage), changes, refusals)
        return StagePlan(given=given, outputs=state.outputs, steps=steps, objections=refusals)

    def _plan_held(self, stage: str, skipped: StagePlan, preview: Preview) -> StagePlan:
        lost = losses(preview.changes, preview.found, self._backend.states[stage])
        for loss in lost:
            if loss.fate == "missing":
                gone = f"{loss.label} is in state but was not found. It holds {loss.holds}."
                self._deployment.say("warning", stage, gone)
        steps = steps_of(self._backend.name(stage), preview.changes, lost)
        return replace(skipped, held_steps=steps)

    def _plan_and_say(self, stage: str, result_of: ResultOf[StagePlan]) -> StagePlan:
        planned = self._plan_in_turn(stage, result_of)
        if planned.is_held or not planned.skipped:
            self._deployment.say("progress", stage, "planned")
        return planned

    def _plan_in_turn(self, stage: str, result_of: ResultOf[StagePlan]) -> StagePlan:
        state = self._backend.states[stage]
        stored = {each: self._backend.states[each].outputs for each in upstream(stage)}
        # Upstream outputs seldom change, so start on the stored ones instead of waiting.
        guess = self._attempt(stage, stored) if state.managed and all(stored.values()) else None
        earlier = {each: result_of(each) for each in upstream(stage)}
        given = {each: planned.outputs for each, planned in earlier.items()}
        if state.managed and earlier and new_cluster(earlier["cluster"].steps):
            return self._foresee(stage, given)
        outcome = guess if guess and same_upstream(stored, given) else self._attempt(stage, given)
        if isinstance(outcome, StagePlan):
            return outcome
        if (skipped := self._skipped(stage, given)).is_held:  # It must not block the others.
            self._deployment.say("warning", stage, str(outcome))
            return skipped
        # An outage must not block its own repair.
        if not any(planned.steps or planned.deferred for planned in earlier.values()):
            raise outcome
        later = "It will be planned once the stacks before it are deployed."
        self._deployment.say("warning", stage, f"{outcome}\n{later}")
        return StagePlan(given=given, outputs=state.outputs, has_work=True, deferred=True)

    def _foresee(self, stage: str, given: Mapping[str, Properties]) -> StagePlan:
        """What is lost with the cluster is lost even in a stack that this run leaves out."""
        state, skipped = self._backend.states[stage], self._skipped(stage, given)
        outputs, lasting = {**given, stage: state.outputs}, outside_cluster(state)
        declared = self._replayer.stack(stage, outputs, StoredAnswers(lasting))
        changes = list(in_a_new_cluster(declared, state))
        lost = losses(changes, state.resources, state)
        with suppress(EngineError):  # The old cluster may be gone already.
            lost += chart_losses(self._deployment, stage, changes, lambda: declared)
        kind, detail = "data", "It goes with the cluster."
        if skipped.is_held:
            kind, detail = "fixed", f"{detail} No deploy could make a held stack again."
        lost = [
            each if each.urn in lasting.resources else replace(each, kind=kind, detail=detail)
            for each in lost
        ]
        if skipped.is_held or stage not in self._chosen:
            lost = [each for each in lost if each.urn not in lasting.resources]
            return replace(skipped, objections=lost, is_foreseen=True)
        return StagePlan(
            given=given,
            outputs=declared.exports,
            steps=steps_of(self._backend.name(stage), changes, lost),
            objections=lost,
            has_work=True,
            is_foreseen=True,
        )

    def _skipped(self, stage: str, given: Mapping[str, Properties]) -> StagePlan:
        state = self._backend.states[stage]
        is_held = state.status == "held"
        return StagePlan(given=given, outputs=state.outputs, skipped=True, is_held=is_held)

    def _attempt(self, stage: str, given: Mapping[str, Properties]) -> StagePlan | EngineError:
        try:
            return self.plan_stage(stage, given)
        except EngineError as error:
            return error

    def _preview(self, stage: str, outputs: Mapping[str, Properties]) -> Preview:
        state = self._backend.states[stage]
        if state.managed:
            with self._turn:
                return self._engine_preview(stage, planned_text(outputs, self._deployment.lock))
        # Nothing exists that an engine could compare, and its providers may have no address yet.
        declared = self._replayer.stack(stage, outputs)
        for warning in declared.warnings:
            self._deployment.say("warning", stage, warning)
        known = state.resources
        new = [each.urn for each in declared if each.custom and each.urn_in(known) not in known]
        return Preview([Change("create", urn) for urn in new], declared.exports, frozenset())

    def _engine_preview(self, stage: str, planned: str) -> Preview:
        stack, state = self._backend.stack(stage), self._backend.states[stage]
        return live_preview(stack, state, planned)


def as_names(names: Collection[str]) -> set[str]:
    """One name given bare is not a collection of its letters."""
    return {names} if isinstance(names, str) else set(names)


def chosen_stages(deployment: Deployment, only: Collection[str]) -> list[str]:
    """All of them, if `only` names none."""
    named = {stage_named(each, deployment.config.deployment_name) for each in as_names(only)}
    return [stage for stage in STAGES if stage in (named or STAGES)]
