"""Reports the condition of each stack, and what is left to upgrade."""

from dataclasses import dataclass, field
from typing import Literal

from repot.commands.check.checks import POD_STARTERS, CheckResult, results_of, skipped_checks
from repot.commands.check.cluster import is_serving
from repot.config.exposures import exposures
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment.open import open_deployment
from repot.engine.events import OnEvent
from repot.model.properties import mask
from repot.model.stages import STAGES
from repot.state.stack_state import StackState

Condition = Literal["empty", "unfinished", "imported", "held", "deployed"]


@dataclass(frozen=True, kw_only=True)
class StackStatus:
    """The condition and the health of one stack."""

    stack: str
    condition: Condition
    resources: int
    changed_at: str | None  # When its state was last written, in ISO 8601.
    checks: list[CheckResult]


@dataclass(frozen=True, kw_only=True)
class Status:
    """The condition of a whole deployment."""

    deployment: str
    release: str
    state_url: str
    stacks: list[StackStatus]
    urls: dict[str, str]
    exposures: list[str] = field(default_factory=list)  # What is unprotected, and the remedies.


def status(
    config: ConfigPath = DEFAULT_CONFIG, *, checks: bool = True, on_event: OnEvent | None = None
) -> Status:
    """Report each stack, its last change and its health. With no `checks`, only state is read."""
    skipped = skipped_checks(POD_STARTERS)
    deployment = open_deployment(config, on_event)
    backend, services = deployment.backend, deployment.backend.states["services"]

    def of(stage: str, state: StackState) -> StackStatus:
        is_checked = checks and bool(state.outputs)
        return StackStatus(
            stack=backend.name(stage),
            condition=_condition(stage, state),
            resources=len(state.managed),
            changed_at=state.written_at if state.resources else None,
            checks=results_of(deployment, stage, skipped, wait=False) if is_checked else [],
        )

    return Status(
        deployment=backend.deployment,
        release=deployment.config.release,
        state_url=backend.url,
        stacks=[of(stage, backend.states[stage]) for stage in STAGES],
        urls=mask(services.outputs.get("urls", {})) if is_serving(services) else {},
        exposures=list(exposures(deployment.config, deployment.lock)),
    )


def _condition(stage: str, state: StackState) -> Condition:
    if not state.resources:
        return "empty"
    is_unready = any(each.get("initErrors") for each in state.managed.values())
    is_torn_down = stage == "services" and not is_serving(state)
    if state.pending or is_unready or is_torn_down or not state.record:
        return "unfinished"
    return state.record.status or "deployed"
