"""One pass of GitOps: bring the deployment in line, or say why that was not done."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any, Literal, get_args

from repot.clients.kubernetes.cluster import Cluster
from repot.clients.kubernetes.publish import publish
from repot.commands.deploy.workflow import deploy_deployment
from repot.commands.destroy.command import destroy
from repot.commands.drift import Drift, chart_drift, grant_drift, repair_charts
from repot.commands.plan.command import plan_deployment
from repot.commands.plan.selection import as_names
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment.deployment import Deployment
from repot.deployment.open import open_deployment
from repot.engine.events import OnEvent
from repot.engine.fork_client import shared_fork_server
from repot.errors import DeclinedError, RefusedError, RepotError
from repot.guard.plan import Plan, PlanRefusedError
from repot.model.properties import reveal
from repot.model.stages import STAGES
from repot.model.values import value_at

Mode = Literal["auto", "approve", "report"]
Outcome = Literal[
    "in-sync", "applied", "destroyed", "pending", "awaiting-approval", "refused", "failed"
]

_PLACE = re.compile(r"(?:([a-z0-9][a-z0-9-]*)/)?([a-z0-9][a-z0-9.-]*)")
_OUTPUT = re.compile(rf"(?:([\w.-]+)=)?((?:{'|'.join(STAGES)})\.[\w.-]+)", re.ASCII)
_LONGEST_MESSAGE = 4000


@dataclass(frozen=True, kw_only=True)
class Reconciliation:
    """The outcome of one pass of `reconcile`."""

    outcome: Outcome
    message: str = ""
    plan: Plan | None = None
    drift: tuple[Drift, ...] = ()  # Within Helm releases, which the plan does not show.
    time: str = field(default_factory=lambda: f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")

    @property
    def id(self) -> str | None:
        """What an approval names. With no drift in a release, it is the plan's own."""
        if self.plan is None or not self.drift:
            return self.plan.id if self.plan else None
        covered = [self.plan.id, *(each.as_json() for each in self.drift)]
        return hashlib.sha256(json.dumps(covered).encode()).hexdigest()[: len(self.plan.id)]

    @property
    def has_changes(self) -> bool:
        return bool(self.drift or (self.plan and (self.plan.steps or self.plan.deferred)))

    def status(self) -> dict[str, Any]:
        """Return a summary whose size is small, whatever the plan's."""
        counts = Counter(step.op for step in self.plan.steps) if self.plan else {}
        return {
            "outcome": self.outcome,
            "id": self.id,
            "message": self.message[:_LONGEST_MESSAGE],
            "time": self.time,
            "steps": dict(counts),
            "drifted": len(self.drift),
        }

    def as_json(self) -> dict[str, Any]:
        drift = [each.as_json() for each in self.drift]
        return self.status() | {"plan": self.plan and self.plan.as_json(), "drift": drift}


def reconcile(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    mode: Mode = "approve",
    approve: str | None = None,
    allow_data_loss: Collection[str] = (),
    allow_outage: Collection[str] = (),
    teardown: bool = False,
    delete_data: bool = False,
    keep_data: bool = False,
    outputs: Collection[str] = (),
    outputs_to: str | None = None,
    status_to: str | None = None,
    publish_here: bool = False,
    on_event: OnEvent | None = None,
) -> Reconciliation:
    """Make one pass of GitOps.

    A refusal or a failure is returned as the outcome, and only wrong arguments raise.

    `outputs_to` names a Secret and `status_to` a ConfigMap, each as NAME or NAMESPACE/NAME. They
    are in the deployment's cluster, or with `publish_here` in the one whose pod runs this.
    """
    if mode not in get_args(Mode):
        raise RepotError(f"There is no mode {mode!r}. Choose from: {', '.join(get_args(Mode))}.")
    if approve and mode != "approve":
        raise RepotError(f"--approve has no effect in the mode {mode}. Leave one of them out.")
    if (delete_data or keep_data) and not teardown:
        raise RepotError("--delete-data and --keep-data go with --teardown.")
    # It is opened at first use, since a failure to open it is an outcome too.
    deployment = cache(partial(open_deployment, config, on_event))
    publisher = _Publisher(deployment, as_names(outputs), outputs_to, status_to, publish_here)
    one = _Pass(mode, (approve or "").strip(), on_event)
    try:
        if teardown:
            result = one.tear_down(config, delete_data, keep_data)
        else:
            with shared_fork_server(deployment().config.provider):
                result = one.bring_in_line(deployment(), allow_data_loss, allow_outage)
        if result.outcome in ("in-sync", "applied") and mode != "report":
            publisher.write_outputs()
    except RepotError as error:
        seen = error.plan if isinstance(error, PlanRefusedError) else one.seen.plan
        outcome: Outcome = "refused" if isinstance(error, RefusedError) else "failed"
        result = replace(one.seen, outcome=outcome, message=str(error), plan=seen)
    return publisher.with_status_written(result)


class _Pass:
    def __init__(self, mode: Mode, approve: str, emit: OnEvent | None) -> None:
        self._mode, self._approve, self._emit = mode, approve, emit
        self.seen = Reconciliation(outcome="in-sync")

    def bring_in_line(
        self, deployment: Deployment, data: Collection[str], outage: Collection[str]
    ) -> Reconciliation:
        planned = None
        if self._mode != "auto":
            planned = plan_deployment(deployment, allow_data_loss=data, allow_outage=outage)
            self.seen = replace(self.seen, plan=planned, drift=_drift(deployment))
            planned.raise_if_refused()
            if not (self.seen.has_changes and self._is_approved()):
                return self._unapplied()
        applied = deploy_deployment(
            deployment,
            plan_id=planned.id if planned else None,
            allow_data_loss=data,
            allow_outage=outage,
        )
        drift = self.seen.drift if planned else _drift(deployment)
        self.seen = replace(self.seen, plan=applied, drift=drift)
        if drift:
            with deployment.backend.leased():
                repair_charts(deployment, list(drift))
        return replace(self.seen, outcome="applied" if self.seen.has_changes else "in-sync")

    def tear_down(self, config: ConfigPath, delete_data: bool, keep_data: bool) -> Reconciliation:
        def confirm(planned: Plan) -> bool:
            self.seen = replace(self.seen, plan=planned)
            return self._mode == "auto" or self._is_approved()

        run = partial(destroy, config, confirm=confirm, on_event=self._emit)
        try:
            done = run(delete_data=delete_data, keep_data=keep_data)
        except DeclinedError:
            return self._unapplied()
        return replace(self.seen, outcome="destroyed", plan=done)

    def _is_approved(self) -> bool:
        if self._approve and self._approve != self.seen.id:
            raise RefusedError(
                f"The approval is for {self._approve}, but the plan is now {self.seen.id}: the "
                "config or the deployment has changed. Nothing was applied."
            )
        return bool(self._approve)

    def _unapplied(self) -> Reconciliation:
        if not self.seen.has_changes:
            return self.seen
        if self._mode == "report":
            return replace(self.seen, outcome="pending")
        advice = f"To apply it, add: --approve {self.seen.id}"
        return replace(self.seen, outcome="awaiting-approval", message=advice)


def _drift(deployment: Deployment) -> tuple[Drift, ...]:
    with suppress(RepotError):  # The plan reports a Keycloak that is out of reach.
        for each in grant_drift(deployment):
            said = f"{each.resource} was granted {', '.join(each.fields)} by hand, which stays."
            deployment.say("warning", None, said)
    return tuple(each.drift for each in chart_drift(deployment))


class _Publisher:
    def __init__(
        self,
        deployment: Callable[[], Deployment],
        outputs: Collection[str],
        outputs_to: str | None,
        status_to: str | None,
        here: bool,
    ) -> None:
        self._deployment, self._outputs_to, self._status_to = deployment, outputs_to, status_to
        if bool(outputs) != bool(outputs_to):
            raise RepotError("--output names what to write, and --outputs-to where. Give both.")
        for place in filter(None, (outputs_to, status_to)):
            if not (parts := _PLACE.fullmatch(place)) or (here and not parts[1]):
                shape = "NAMESPACE/NAME" if here else "NAME or NAMESPACE/NAME"
                raise RepotError(f"{place!r} must be {shape}, in lower-case letters, digits and -.")
        self._paths = dict(map(_key_and_path, sorted(outputs)))
        self._here = Cluster.around_this_pod() if here else None

    def write_outputs(self) -> None:
        if self._outputs_to:
            states = self._deployment().backend.states
            exported = {stage: reveal(each.outputs) for stage, each in states.items()}
            texts = {key: _text_at(exported, path) for key, path in self._paths.items()}
            self._write("secret", self._outputs_to, texts)

    def with_status_written(self, result: Reconciliation) -> Reconciliation:
        if not self._status_to or (result.outcome == "destroyed" and not self._here):
            return result
        status = result.status()
        texts = {"outcome": result.outcome, "id": result.id or "", "status": json.dumps(status)}
        try:
            self._write("config_map", self._status_to, texts)
        except RepotError as error:
            message = f"{result.message}\nThe status ({result.outcome}) was not written. {error}"
            is_worse = result.outcome == "refused"
            return replace(
                result, outcome="refused" if is_worse else "failed", message=message.strip()
            )
        return result

    def _write(self, kind: str, place: str, texts: Mapping[str, str]) -> None:
        namespace, _, name = place.rpartition("/")
        if self._here:  # It must work even when the config or the state does not.
            publish(self._here, kind, namespace, name, "repot", texts)
            return
        deployment = self._deployment()
        config = deployment.config
        deployment.output("addons", "namespace")  # Before that, there is no cluster to write to.
        namespace = namespace or config.namespace
        publish(deployment.cluster(), kind, namespace, name, config.deployment_name, texts)


def _key_and_path(output: str) -> tuple[str, str]:
    if not (parts := _OUTPUT.fullmatch(output)):
        raise RepotError(f"{output!r} must be like ingress.host, or KEY=services.urls.jupyterhub.")
    return parts[1] or parts[2], parts[2]


def _text_at(exported: Mapping[str, Any], path: str) -> str:
    if (value := value_at(exported, path)) is None:
        raise RepotError(f"There is no output {path}. `repot outputs` lists them.")
    return value if isinstance(value, str) else json.dumps(value)
