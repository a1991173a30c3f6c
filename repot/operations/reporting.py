"""What a deployment's state says of it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from repot.config.exposures import exposures
from repot.config.lock import RECORD_OUTPUT
from repot.config.validating import DEFAULT_CONFIG, ConfigPath
from repot.engine.events import OnEvent
from repot.engine.state import StackState
from repot.errors import RepotError
from repot.model.properties import mask
from repot.model.stages import STAGES
from repot.operations.checks import POD_STARTERS, CheckResult, results_of, skipped_checks
from repot.operations.checks.in_cluster import is_serving
from repot.operations.deployment.opening import Deployment, open_deployed

Condition = Literal["empty", "unfinished", "imported", "held", "deployed"]


@dataclass(frozen=True, kw_only=True)
class StackStatus:
    stack: str
    condition: Condition
    resources: int
    changed_at: str | None  # When its state was last written, in ISO 8601.
    checks: list[CheckResult]


@dataclass(frozen=True, kw_only=True)
class Status:
    deployment: str
    release: str
    state_url: str
    stacks: list[StackStatus]
    urls: dict[str, str]
    exposures: list[str] = field(default_factory=list)  # What is unprotected, and the remedies.


def status(
    config: ConfigPath = DEFAULT_CONFIG, *, checks: bool = True, on_event: OnEvent | None = None
) -> Status:
    """Each stack, its last change and its health. With no `checks`, only state is read."""
    skipped = skipped_checks(POD_STARTERS)
    deployment = Deployment(config, on_event)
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


def outputs(
    config: ConfigPath = DEFAULT_CONFIG, *, on_event: OnEvent | None = None
) -> dict[str, dict[str, Any]]:
    """What each stage exports, with secrets masked."""
    states = open_deployed(config, on_event).backend.states
    return {
        stage: {k: mask(v) for k, v in states[stage].outputs.items() if k != RECORD_OUTPUT}
        for stage in STAGES
    }


def kubeconfig(config: ConfigPath = DEFAULT_CONFIG, *, on_event: OnEvent | None = None) -> str:
    """The text of one for the cluster that repot made. On some targets it holds a credential."""
    deployment = open_deployed(config, on_event)
    exported = deployment.backend.states["cluster"].outputs
    if exported and "kubeconfig" not in exported:
        context = deployment.cloud.kube_context(deployment.config)
        use = f"its context {context}" if context else "its current context"
        raise RepotError(f"This cluster is reached by your own kubeconfig, through {use}.")
    return str(deployment.output("cluster", "kubeconfig"))


def _condition(stage: str, state: StackState) -> Condition:
    if not state.resources:
        return "empty"
    is_unready = any(each.get("initErrors") for each in state.managed.values())
    is_torn_down = stage == "services" and not is_serving(state)
    if state.pending or is_unready or is_torn_down or not state.record:
        return "unfinished"
    return state.record.status or "deployed"
