"""Refresh, plan, ask, apply, check."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import replace

from repot.clouds.cloudflare import Record
from repot.config import load_config
from repot.config.validating import DEFAULT_CONFIG, ConfigPath
from repot.engine.events import OnEvent
from repot.engine.ordering import ResultOf, side_by_side
from repot.errors import DeclinedError, EngineError, RefusedError, RepotError
from repot.guard.foreseeing import new_cluster
from repot.guard.judging import beyond
from repot.guard.plan import Plan
from repot.model.keycloak import ROOT_SECRET
from repot.model.properties import reveal, urn_name
from repot.model.stages import STAGES, upstream
from repot.operations import buckets, chart_crds, cutover, dns
from repot.operations.checks import CHECK_NAMES, IMAGES, check, skipped_checks
from repot.operations.deployment import Deployment
from repot.operations.fingerprints import remember_applied
from repot.operations.lost_state import require_none_forgotten
from repot.operations.moving import following_cluster
from repot.operations.planning import Planner, StagePlan, same_upstream
from repot.operations.releasing import released
from repot.operations.remaking import remake_claims
from repot.operations.secrets import OfferKeyFile
from repot.operations.software import require_published
from repot.operations.stuck_releases import reopen_failed_releases, require_no_stuck_release
from repot.operations.volumes import retain_volumes
from repot.operations.watching import watching_pods

Confirm = Callable[[Plan], bool]
# After this long, the world may have moved, and a stack is planned again before its turn.
PLAN_KEEPS_SECONDS = 300


def deploy(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    confirm: Confirm | None = None,
    only: Collection[str] = (),
    plan_id: str | None = None,
    changed_only: bool = False,
    allow_data_loss: Collection[str] = (),
    allow_outage: Collection[str] = (),
    checks: bool = True,
    skip_checks: Collection[str] = (),
    offer_key_file: OfferKeyFile | None = None,
    on_event: OnEvent | None = None,
) -> Plan:
    """Bring the deployment in line with the config, and return the plan as it was applied.

    `confirm` sees each plan that has steps, and may decline it. Without one, all are approved.
    Raises `PlanRefusedError` if data would be lost that `allow_data_loss` does not name, or
    users cut off by what `allow_outage` does not.
    """
    if load_config(config).prevent_deploy:
        raise RepotError(f"`prevent_deploy` is set in {config}. Remove it to deploy.")
    skipped = skipped_checks(skip_checks) if checks else set(CHECK_NAMES)
    deployment = Deployment(config, on_event)
    _require_no_other_run(deployment)
    deployment.require_unclaimed()
    cutover.require_ready(deployment)
    deployment.require_pulumi_and_key(offer_key_file)
    with ExitStack() as held:
        planner = held.enter_context(
            Planner(deployment, only, changed_only, allow_data_loss, allow_outage)
        )
        # A new deployment's store is made only once its plan is approved.
        is_new = not deployment.is_deployed
        if not is_new:
            held.enter_context(deployment.backend.leased())
            _require_whole(deployment)
        planned = planner.plan_all()
        approved = planner.combine(planned)
        if plan_id is not None and plan_id != approved.id:
            raise RefusedError(
                f"The plan is now {approved.id}, not {plan_id}: the config or the deployment "
                "has changed. Nothing was applied. Plan again."
            )
        buckets.require_possible(deployment, approved)
        approved.raise_if_refused()
        if IMAGES not in skipped:
            require_published(deployment, approved)
        record = None if planned["ingress"].skipped else dns.find_record(deployment)
        _approve(approved, confirm)
        if cutover.is_pending(deployment):  # Planning and asking took their time.
            deployment.require_unclaimed()
            cutover.require_ready(deployment)
        if is_new:
            deployment.create_store()
            held.enter_context(deployment.backend.leased())
            if deployment.is_deployed:
                raise RefusedError("Another run has deployed this meanwhile. Plan again.")
            deployment.backend.require_settled()
        deployment.create_stacks_and_lock()
        by_id = plan_id is not None
        rollout = _Rollout(deployment, planner, planned, confirm, skipped, by_id, record)
        applied = rollout.run()
        _say_how_to_sign_in(deployment, planned["identity"])
        return replace(planner.combine(applied), id=approved.id)


def _require_no_other_run(deployment: Deployment) -> None:
    """Before the other checks, which would make no sense of a state that is being written."""
    if deployment.backend.has_store:
        deployment.backend.remains.require_no_live_run()


def _require_whole(deployment: Deployment) -> None:
    deployment.backend.require_settled()
    deployment.require_unclaimed()
    require_none_forgotten(deployment)
    try:
        require_no_stuck_release(deployment)
    except RefusedError:
        raise
    except RepotError as error:  # An outage must not block its own repair.
        deployment.say("warning", None, str(error))


def _approve(plan: Plan, confirm: Confirm | None) -> None:
    plan.raise_if_refused()
    if confirm and (plan.steps or plan.deferred) and not confirm(plan):
        raise DeclinedError("The plan was declined, and not applied.")


class _Rollout:
    def __init__(
        self,
        deployment: Deployment,
        planner: Planner,
        planned: dict[str, StagePlan],
        confirm: Confirm | None,
        skipped_checks: Collection[str],
        approved_by_id: bool,
        record: Record | None = None,
    ) -> None:
        self._deployment, self._planner, self._planned = deployment, planner, planned
        self._confirm, self._approved_by_id = confirm, approved_by_id
        self._skipped_checks, self._record = skipped_checks, record

    def run(self) -> dict[str, StagePlan]:
        has_work = any(each.has_work for each in self._planned.values())
        if has_work and self._deployment.has_own_stacks:
            retain_volumes(self._deployment)
        try:
            return side_by_side(STAGES, self._take_turn)
        finally:  # A claim may have been bound by a run that then failed.
            if self._deployment.has_own_stacks:
                retain_volumes(self._deployment)

    def _take_turn(self, stage: str, result_of: ResultOf[StagePlan]) -> StagePlan:
        for each in upstream(stage):
            result_of(each)
        plan = self._current_plan(stage)
        if plan.outdated_providers:
            plan = self._move_providers(stage, plan)
        if plan.has_work:
            is_moving = new_cluster(plan.steps) and any(
                each.is_foreseen for each in self._planned.values()
            )
            with following_cluster(self._deployment) if is_moving else nullcontext():
                self._apply(stage, plan)
        if not plan.skipped:
            buckets.mark_new(self._deployment, stage)
            if stage == "ingress" and self._record:
                dns.lead_to_load_balancer(self._deployment, self._record)
            check(self._deployment, stage, self._skipped_checks)
            remember_applied(self._deployment, stage)
        outcome = "skipped" if plan.skipped else "deployed" if plan.has_work else "unchanged"
        self._deployment.say("progress", stage, "held" if plan.is_held else outcome)
        return plan

    def _current_plan(self, stage: str) -> StagePlan:
        states, approved = self._deployment.backend.states, self._planned[stage]
        given = {each: states[each].outputs for each in upstream(stage)}
        if approved.is_held:
            return approved
        if approved.is_foreseen:
            return approved if approved.skipped else self._plan_again(stage, _as_made(approved))
        stale = approved.has_work and time.time() - approved.made_at > PLAN_KEEPS_SECONDS
        only_creates = approved.has_work and not states[stage].managed
        if only_creates or (
            same_upstream(approved.given, given) and not (stale or approved.deferred)
        ):
            return approved
        return self._plan_again(stage, approved)

    def _move_providers(self, stage: str, plan: StagePlan) -> StagePlan:
        """Saves just the providers' new settings, with which the stack can then be refreshed."""
        self._require_turn()
        self._up(stage, refresh=False, only=plan.outdated_providers)
        rest = self._plan_again(stage, plan)
        moved = [step for step in plan.steps if step.urn in plan.outdated_providers]
        return replace(rest, steps=[*moved, *rest.steps])

    def _plan_again(self, stage: str, approved: StagePlan) -> StagePlan:
        states = self._deployment.backend.states
        fresh = self._planner.plan_stage(
            stage, {each: states[each].outputs for each in upstream(stage)}
        )
        plan = self._planner.combine({stage: fresh})
        if approved.deferred and not self._approved_by_id:
            _approve(plan, self._confirm)
            return fresh
        _approve(plan, None)
        if extra := beyond(approved.steps, fresh.steps):
            listed = ", ".join(f"{step.op} {urn_name(step.urn)}" for step in extra)
            raise RefusedError(
                f"The stack {extra[0].stack} now needs more than was approved ({listed}), "
                "and was left as it is. Deploy again to see the new plan."
            )
        return fresh

    def _apply(self, stage: str, plan: StagePlan) -> None:
        deployment = self._deployment
        self._require_turn()
        buckets.before_apply(deployment, stage, plan.steps)
        deployment.say("progress", stage, "deploying")
        chart_crds.give_to_chart(deployment, plan.steps)
        remake_claims(deployment, stage, plan.losses)
        try:
            lost = [loss.urn for loss in plan.losses]
            with released(deployment, stage, lost), watching_pods(deployment, stage):
                self._up(stage, refresh=bool(deployment.backend.states[stage].managed))
        except (EngineError, KeyboardInterrupt):
            with suppress(RepotError):  # It must not hide the real error.
                deployment.backend.load(stage)
                reopen_failed_releases(deployment, stage)
            raise

    def _up(self, stage: str, refresh: bool, only: Sequence[str] = ()) -> None:
        cutover.take_over(self._deployment, stage)
        self._deployment.backend.stack(stage).up(refresh, only)
        self._deployment.backend.load(stage)

    def _require_turn(self) -> None:
        self._deployment.require_unedited()
        self._deployment.backend.require_lease()


def _as_made(foreseen: StagePlan) -> StagePlan:
    """What went with the old cluster is no longer in state, so its replacement is a creation."""
    made = [replace(step, op="create") for step in foreseen.steps if step.op == "replace"]
    return replace(foreseen, steps=[*foreseen.steps, *made])


def _say_how_to_sign_in(deployment: Deployment, identity: StagePlan) -> None:
    backend = deployment.backend
    for name, url in reveal(backend.states["services"].outputs.get("urls", {})).items():
        deployment.say("notice", None, backend.redact(f"{name}: {url}"))
    first_start = any(
        step.op == "create" and "root-password" in step.urn for step in identity.steps
    )
    if first_start and deployment.config.security.keycloak.initial_root_password is None:
        deployment.say(
            "notice",
            None,
            f"Keycloak's root has a generated password. To see it: repot secret show {ROOT_SECRET}",
        )
