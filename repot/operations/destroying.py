"""Tear a deployment down, from its state alone."""

from repot.engine.events import OnEvent
from repot.engine.ordering import ResultOf, side_by_side
from repot.engine.stack import Change
from repot.errors import DeclinedError, RefusedError, RepotError
from repot.guard.judging import losses, make_plan, steps_of
from repot.guard.keeping import kept
from repot.guard.plan import Plan, PlanRefusedError, Refusal, Step
from repot.model.stages import STAGES, downstream
from repot.operations import cutover
from repot.operations.deploying import Confirm
from repot.operations.deployment import Deployment
from repot.operations.fingerprints import config_digest
from repot.operations.inspecting import DEFAULT_CONFIG, ConfigPath
from repot.operations.releasing import released


def destroy(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    delete_data: bool = False,
    keep_data: bool = False,
    cluster_gone: bool = False,
    confirm: Confirm | None = None,
    on_event: OnEvent | None = None,
) -> Plan:
    """Delete everything, or all but the data and what it rests on. Safe to repeat.

    Raises `PlanRefusedError` if there is data and neither choice is made. The state store, its
    key, the empty stacks and the lock file stay.
    """
    if delete_data and keep_data:
        raise RepotError("Choose one of --delete-data and --keep-data.")
    deployment = Deployment(config, on_event)
    if not deployment.is_deployed:
        deployment.say(
            "notice", None, f"Nothing is deployed, by the state in {deployment.backend.url}."
        )
        return make_plan(config_digest(deployment.config), [], [])
    with deployment.backend.leased():
        if cutover.is_pending(deployment):
            raise RefusedError(
                "This deployment is imported, and until its first deploy it is still Nebari's. "
                "To forget the import and delete nothing, run `repot import --undo`."
            )
        states = deployment.backend.states
        if keep_data and any(state.status == "held" for state in states.values()):
            raise RefusedError(
                "This deployment has held stacks, which no deploy applies. What --keep-data "
                "deleted from them could not be brought back."
            )
        staying = {stage: kept(stage, states) if keep_data else set() for stage in STAGES}
        plan = _plan(deployment, staying, consented=delete_data)
        if plan.refused:
            raise PlanRefusedError(plan, _refusal_text(plan))
        if confirm and plan.steps and not confirm(plan):
            raise DeclinedError("The plan was declined, and nothing was destroyed.")

        def take_turn(stage: str, result_of: ResultOf[None]) -> None:
            for each in downstream(stage):
                result_of(each)
            if set(states[stage].resources) - staying[stage]:
                _destroy_stack(deployment, stage, keep_data)

        side_by_side(STAGES[::-1], take_turn)
    if any(staying.values()):
        deployment.say(
            "notice",
            None,
            "The data is kept, with all that it rests on. The cluster, its disks and its load "
            "balancer still run, and still cost money. The next deploy brings the rest back.",
        )
    return plan


def _plan(deployment: Deployment, staying: dict[str, set[str]], consented: bool) -> Plan:
    steps: list[Step] = []
    refusals: list[Refusal] = []
    for stage, state in deployment.backend.states.items():
        changes = [Change("delete", urn) for urn in state.managed if urn not in staying[stage]]
        lost = losses(changes, state.resources, state)
        steps += steps_of(deployment.backend.name(stage), changes, lost)
        refusals += [] if consented else lost
    return make_plan(config_digest(deployment.config), steps, refusals)


def _refusal_text(plan: Plan) -> str:
    return (
        f"Refused, because {len(plan.refusals)} resources hold data, which would be lost for good. "
        "Add --delete-data to delete it too, or --keep-data to leave it and what it rests on."
    )


def _destroy_stack(deployment: Deployment, stage: str, keep_data: bool) -> None:
    deployment.backend.require_lease()
    deployment.say("progress", stage, "destroying")
    with released(
        deployment, stage, [] if keep_data else list(deployment.backend.states[stage].data)
    ):
        deployment.backend.stack(stage).destroy(keep_protected=keep_data)
    deployment.say(
        "progress", stage, "destroyed" if not keep_data else "destroyed, but for its data"
    )
