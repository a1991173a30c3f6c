"""Previews one stack with given upstream outputs, and has the guard judge it."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from repot.commands.import_ import lockdown
from repot.commands.plan import policies
from repot.commands.plan.contents import Contents
from repot.commands.plan.helm_checks import chart_losses
from repot.commands.plan.limits import limit_findings
from repot.commands.plan.live_checks import LiveChecks
from repot.commands.plan.stack_plan import StagePlan
from repot.commands.plan.targets import Targets, targets_of
from repot.config import ConfigError
from repot.config.loader import locate
from repot.deployment.change_cache import is_as_last_applied
from repot.deployment.deployment import Deployment
from repot.engine.declaration import Declaration, StoredAnswers
from repot.engine.policies import PolicyError
from repot.engine.preview import Change, Preview
from repot.engine.protocol import Stack
from repot.engine.replay import Replayer, planned_text
from repot.engine.scheduler import Turns
from repot.errors import EngineError, RepotError
from repot.guard.data_loss import dropped_secrets, losses, steps_of
from repot.guard.offline_diff import in_a_new_cluster, outside_cluster, with_replacements
from repot.guard.plan import Refusal, RefusalKind, Step
from repot.guard.sizes import nfs_servers, renamed_servers
from repot.migrate.manifests import is_object
from repot.model.outputs import NFS_SERVERS_VARIABLE
from repot.model.properties import UNKNOWN, Properties, is_provider, leaves, urn_name, urn_type
from repot.model.stages import upstream
from repot.model.values import value_at
from repot.state.stack_state import StackState


def live_preview(stack: Stack, state: StackState, planned: str) -> Preview:
    # A refresh uses the stored settings, which may name a domain, context or key that is gone.
    try:
        preview = stack.preview(state, planned)
    except EngineError as error:
        with suppress(EngineError):
            preview = stack.preview(state, planned, refresh=False)
            if providers := _updated_providers(preview):
                return replace(preview, outdated_providers=providers)
        raise error
    # Some services tell a revoked key that there is nothing. The new one is asked in its turn.
    providers = _updated_providers(preview)
    if any(_finds_nothing(each, state, preview) for each in providers):
        unrefreshed = stack.preview(state, planned, refresh=False)
        return replace(unrefreshed, outdated_providers=providers)
    return preview


def _updated_providers(preview: Preview) -> tuple[str, ...]:
    updated = (each.urn for each in preview.changes if each.op == "update")
    return tuple(urn for urn in updated if is_provider(urn_type(urn)))


def _finds_nothing(provider: str, state: StackState, preview: Preview) -> bool:
    own = {urn for urn, it in state.managed.items() if it["provider"].startswith(f"{provider}::")}
    return bool(own) and own.isdisjoint(preview.found)


def _replayed(declared: Callable[[], Declaration]) -> Declaration | None:
    try:
        return declared()
    except (RepotError, RuntimeError):
        return None  # A program that replay cannot run is left to the engine.


# The fates of data whose protection an update must take off.
_RELEASED = ("deleted", "replaced", "missing")


class StagePlanner:
    """Plans one stack at a time."""

    def __init__(
        self,
        deployment: Deployment,
        replayer: Replayer,
        chosen: Collection[str],
        changed_only: bool,
        policy_packs: Sequence[str] = (),
    ) -> None:
        self._deployment, self._backend = deployment, deployment.backend
        self._replayer, self._chosen, self._changed_only = replayer, chosen, changed_only
        self._policy_packs, self._turns = policy_packs, Turns()

    def steps_from_state(self, stage: str) -> list[Step]:
        """Return what an update with no refresh would do now."""
        changes = self.preview_as_stored(stage, refresh=False).changes
        return steps_of(self._backend.name(stage), changes, ())

    def preview_as_stored(self, stage: str, refresh: bool) -> Preview:
        """Preview a stack with the outputs that its upstream has now, whatever is pending there."""
        states = self._backend.states
        outputs = {each: states[each].outputs for each in (*upstream(stage), stage)}
        planned = planned_text(outputs, self._deployment.lock)
        with self._turns.of(states[stage].managed.values()):
            return self._stack(stage).preview(states[stage], planned, refresh)

    def plan(self, stage: str, given: Mapping[str, Properties]) -> StagePlan:
        state = self._backend.states[stage]
        if stage not in self._chosen or (
            self._changed_only and is_as_last_applied(self._deployment, stage, given)
        ):
            return self.skipped(stage, given)
        self._deployment.say("progress", stage, "planning")
        for urn in state.pending:
            self._deployment.say(
                "warning",
                stage,
                f"A run was cut short on {urn_name(urn)}, which may exist unrecorded.",
            )
        outputs = {**given, stage: state.outputs}
        declared = cache(partial(self._replayer.stack, stage, outputs, StoredAnswers(state)))
        if (skipped := self.skipped(stage, given)).is_held:
            return self._plan_held(
                stage, skipped, self._preview(stage, outputs, declared), declared
            )
        if stage == "cluster":
            self._deployment.cloud.require_unchanged(self._deployment.resolved, state.outputs)
        try:
            preview = self._preview(stage, outputs, declared)
        except PolicyError as error:
            broken = policies.refusals(self._backend.name(stage), error)
            # Later stacks are still planned, so that one run shows all that a pack objects to.
            exports = state.outputs or declared().exports
            return StagePlan(given=given, outputs=exports, objections=broken)
        except EngineError as error:
            # The API server's own refusal names no key.
            self._require_within_limits(stage, _replayed(declared))
            return self._refuse_resizing(stage, given, declared, error)
        replayed = _replayed(declared) if preview.changes else None
        self._require_within_limits(stage, replayed)
        if state.managed and UNKNOWN in leaves(dict(given)):
            preview = replace(preview, changes=with_replacements(preview.changes, declared, state))
        objections = self._objections(stage, preview, declared)
        lost = [each for each in objections if each.kind == "data" and each.fate in _RELEASED]
        return StagePlan(
            given=given,
            outputs=preview.outputs,
            steps=steps_of(self._backend.name(stage), preview.changes, objections),
            losses=lost,
            objections=objections,
            renamed={each.was: each.urn for each in preview.changes if each.was},
            created=_created_objects(preview, declared),
            outdated_providers=preview.outdated_providers,
            new_components=preview.new_components,
            has_work=bool(preview.changes or lost)
            or preview.rewrites_state
            or preview.outputs != state.outputs,
            targets=targets_of(preview, state, replayed) if replayed and not lost else Targets(),
        )

    def foresee(self, stage: str, given: Mapping[str, Properties]) -> StagePlan:
        """Plan a stack offline, for a cluster that is to be replaced.

        What is lost with the cluster is lost even in a stack that this run leaves out.
        """
        state, skipped = self._backend.states[stage], self.skipped(stage, given)
        outputs, lasting = {**given, stage: state.outputs}, outside_cluster(state)
        declared = self._replayer.stack(stage, outputs, StoredAnswers(lasting))
        changes = list(in_a_new_cluster(declared, state))
        lost = losses(changes, state.resources, state)
        with suppress(EngineError):  # The old cluster may be gone already.
            lost += chart_losses(self._deployment, stage, changes, lambda: declared)
        kind: RefusalKind = "data"
        detail = "It goes with the cluster."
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

    def skipped(self, stage: str, given: Mapping[str, Properties]) -> StagePlan:
        state = self._backend.states[stage]
        is_held = state.status == "held"
        return StagePlan(given=given, outputs=state.outputs, skipped=True, is_held=is_held)

    def _require_within_limits(self, stage: str, declared: Declaration | None) -> None:
        if declared is None:
            return
        deployment = self._deployment
        found = limit_findings(deployment.resolved, declared, self._backend.states[stage].resources)
        if errors := [each for each in found if not each.warning]:
            raise ConfigError(deployment.path, locate(deployment.path, errors))

    def _objections(
        self, stage: str, preview: Preview, declared: Callable[[], Declaration]
    ) -> list[Refusal]:
        deployment, state = self._deployment, self._backend.states[stage]
        if not state.managed:
            return []
        lost = losses(preview.changes, preview.found, state)
        replaced = (urn_type(each.urn) for each in preview.changes if each.op == "replace")
        replaces_service = any(each.endswith(":Service") for each in replaced)
        known = [*lost, *chart_losses(deployment, stage, preview.changes, declared)]
        return [
            *known,
            *Contents(deployment, stage, declared).losses(preview.changes, known),
            *dropped_secrets(preview, state),
            *(renamed_servers(declared(), state) if replaces_service else ()),
            *LiveChecks(deployment, stage, declared).to(preview.changes, lost),
        ]

    def _refuse_resizing(
        self,
        stage: str,
        given: Mapping[str, Properties],
        declared: Callable[[], Declaration],
        error: EngineError,
    ) -> StagePlan:
        """Turn a failed preview into the refusals that explain it, or raise the failure.

        The API server fails the preview of a smaller claim or a moved volume, naming no key.
        """
        state, refusals = self._backend.states[stage], []
        with suppress(RepotError):
            updates = [Change("update", urn, ("spec",)) for urn in state.data]
            refusals = LiveChecks(self._deployment, stage, declared).to_sizes(updates)
            refusals += renamed_servers(declared(), state)
        if not refusals:
            raise error
        changes = [Change("update", urn, ("spec",)) for urn in {each.urn for each in refusals}]
        steps = steps_of(self._backend.name(stage), changes, refusals)
        return StagePlan(given=given, outputs=state.outputs, steps=steps, objections=refusals)

    def _plan_held(
        self, stage: str, skipped: StagePlan, preview: Preview, declared: Callable[[], Declaration]
    ) -> StagePlan:
        lost = losses(preview.changes, preview.found, self._backend.states[stage])
        for loss in lost:
            if loss.fate == "missing":
                gone = f"{loss.label} is in state but was not found. It holds {loss.holds}."
                self._deployment.say("warning", stage, gone)
        steps = steps_of(self._backend.name(stage), preview.changes, lost)
        closing = list(filter(lockdown.is_lockdown, steps))
        wanted = lockdown.manifests(closing, declared()) if closing else {}
        to_close = lockdown.still_open(self._deployment, wanted) if wanted else {}
        return replace(
            skipped,
            steps=[each for each in closing if each.urn in to_close],
            lockdown=to_close,
            held_steps=[each for each in steps if each not in closing],
        )

    def _preview(
        self, stage: str, outputs: Mapping[str, Properties], replayed: Callable[[], Declaration]
    ) -> Preview:
        state = self._backend.states[stage]
        if state.managed:
            with self._turns.of(state.managed.values()):
                return self._engine_preview(stage, planned_text(outputs, self._deployment.lock))
        # Nothing exists that an engine could compare, and its providers may have no address yet.
        declared = replayed()
        if self._policy_packs:
            planned = planned_text(outputs, self._deployment.lock)
            with self._turns.of(()):
                policies.check_new_stack(self._deployment, stage, planned, self._policy_packs)
        for warning in declared.warnings:
            self._deployment.say("warning", stage, warning)
        known = state.resources
        new = [each for each in declared if each.custom and each.urn_in(known) not in known]
        return Preview(
            [Change.creating(it.urn, it.inputs) for it in new], declared.exports, frozenset()
        )

    def _engine_preview(self, stage: str, planned: str) -> Preview:
        return live_preview(self._stack(stage), self._backend.states[stage], planned)

    def _stack(self, stage: str) -> Stack:
        """Return the stack, with its program told where its NFS volumes expect their servers."""
        stack, servers = self._backend.stack(stage), nfs_servers(self._backend.states[stage])
        stack.set_program_environment({NFS_SERVERS_VARIABLE: json.dumps(servers)})
        stack.set_policy_packs(
            () if self._backend.states[stage].status == "held" else self._policy_packs
        )
        return stack


def _created_objects(preview: Preview, declared: Callable[[], Declaration]) -> list[Properties]:
    urns = {it.urn for it in preview.changes if it.op in ("create", "replace")}
    if not any(urn_type(urn).startswith("kubernetes:") for urn in urns):
        return []
    # A patch is meant for an object that exists, and a generated name is free.
    objects = (it for it in declared() if is_object(it.type) and not it.type.endswith("Patch"))
    return [it.plain for it in objects if it.urn in urns and value_at(it.plain, "metadata.name")]
