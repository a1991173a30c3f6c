"""What was changed or deleted by hand."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from repot.clouds.kubernetes.claims import helm_marks
from repot.clouds.kubernetes.manifests import Manifests
from repot.config.validating import DEFAULT_CONFIG, ConfigPath
from repot.engine.events import OnEvent
from repot.engine.ordering import side_by_side
from repot.errors import RefusedError
from repot.guard.holdings import STATEFUL_SET, holdings
from repot.model.properties import Properties, label, urn_name
from repot.model.stages import STAGES
from repot.model.values import merge_values
from repot.operations.adoption import cutover
from repot.operations.deployment.fingerprints import is_as_last_applied
from repot.operations.deployment.installed import Installed, stored_releases
from repot.operations.deployment.opening import Deployment, open_deployed
from repot.operations.gitops.grants import admin_grants
from repot.operations.plans.planner import Planner

# They end, and are then cleared away.
_PASSING = ("Job", "Pod")


@dataclass(frozen=True, kw_only=True)
class Drift:
    stack: str
    resource: str  # Such as Deployment/traefik.
    change: Literal["changed", "deleted", "granted"]  # With the last, `fields` has the roles.
    urn: str  # Its own, or that of the Helm release that it is in.
    fields: tuple[str, ...] = ()
    release: str | None = None  # The Helm release that it is in.

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"fields": list(self.fields)}


@dataclass(frozen=True)
class ChartDrift:
    """Pulumi sees only a release's values, so no plan has these."""

    drift: Drift
    wanted: Properties = field(repr=False)

    @property
    def held_data(self) -> bool:
        """A StatefulSet that is made again finds its claims."""
        is_gone = self.drift.change == "deleted"
        return is_gone and self.wanted["kind"] != STATEFUL_SET and bool(holdings([self.wanted], ""))


def drift(config: ConfigPath = DEFAULT_CONFIG, *, on_event: OnEvent | None = None) -> list[Drift]:
    """Where the live system differs from what was last applied. It changes nothing."""
    deployment = open_deployed(config, on_event)
    if cutover.is_pending(deployment):
        raise RefusedError("This deployment is Nebari's until its first deploy. See `repot plan`.")
    deployment.backend.remains.require_no_live_run()
    with Planner(deployment, (), False, ()) as planner:
        planner.look_at_cloud()
        found = side_by_side(STAGES, lambda stage, _: list(_in_stack(deployment, planner, stage)))
    in_charts = [each.drift for each in chart_drift(deployment)]
    return [
        *(each for stage in STAGES for each in found[stage]),
        *in_charts,
        *grant_drift(deployment),
    ]


def grant_drift(deployment: Deployment) -> list[Drift]:
    """Return the managed groups that have an administrator's role which no stack declares."""
    stack = deployment.backend.name("services")
    return [
        Drift(stack=stack, resource=label(urn), change="granted", urn=urn, fields=tuple(roles))
        for urn, roles in admin_grants(deployment).items()
    ]


def _in_stack(deployment: Deployment, planner: Planner, stage: str) -> Iterator[Drift]:
    states, stack = deployment.backend.states, deployment.backend.name(stage)
    state, outputs = states[stage], {name: each.outputs for name, each in states.items()}
    if not state.managed:
        return
    deployment.say("progress", stage, "planning")
    live = planner.stages.preview_as_stored(stage, refresh=True)
    for urn in sorted(state.managed.keys() - live.found):
        yield Drift(stack=stack, resource=label(urn), change="deleted", urn=urn)
    edited = [
        it for it in live.changes if it.op in ("update", "replace") and it.was in state.managed
    ]
    pending = {}
    if edited and not is_as_last_applied(deployment, stage, outputs):
        # What differs even from state comes from the config.
        stored = planner.stages.preview_as_stored(stage, refresh=False)
        pending = {each.urn: each.fields for each in stored.changes}
    for each in sorted(edited, key=lambda it: it.urn):
        fields = tuple(path for path in each.fields if path not in pending.get(each.urn, ()))
        if fields or each.urn not in pending:
            resource = label(each.urn)
            yield Drift(
                stack=stack, resource=resource, change="changed", urn=each.urn, fields=fields
            )
    deployment.say("progress", stage, "planned")


def chart_drift(deployment: Deployment) -> list[ChartDrift]:
    installed = Installed(deployment)
    releases = [
        (stage, urn, history[0])
        for stage, state in deployment.backend.states.items()
        for urn, inputs in sorted(stored_releases(state).items())
        if (history := installed.history(inputs)) and history[0].status == "deployed"
    ]
    manifests = Manifests(installed.cluster) if releases else None
    found = []
    for stage, urn, release in releases:
        own = helm_marks(release.name, release.namespace)
        for each in (it for it in release.manifest if it["kind"] not in _PASSING):
            assert manifests
            namespace = each["metadata"].get("namespace") or release.namespace
            wanted = merge_values(each, {"metadata": {"namespace": namespace}})
            if (paths := manifests.differing(wanted)) != []:
                change = Drift(
                    stack=deployment.backend.name(stage),
                    resource=f"{each['kind']}/{each['metadata']['name']}",
                    change="changed" if paths else "deleted",
                    urn=urn,
                    fields=tuple(paths or ()),
                    release=urn_name(urn),
                )
                found.append(ChartDrift(change, merge_values(wanted, {"metadata": own})))
    return found


def repair_charts(deployment: Deployment, approved: list[Drift]) -> None:
    """As they are now, since a deploy may have upgraded their releases."""
    named = {(each.urn, each.resource) for each in approved}
    manifests = Manifests(deployment.cluster())
    for each in chart_drift(deployment):
        if each.held_data:
            raise RefusedError(
                f"{each.drift.resource} held data and is gone, so no empty one is made unasked. "
                "Run `repot recover`."
            )
        if (each.drift.urn, each.drift.resource) in named:
            manifests.put_back(each.wanted, each.drift.change == "deleted")
            deployment.say("notice", None, f"Put back {each.drift.resource}.")
