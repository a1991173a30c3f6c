"""Finds what was changed, deleted or granted by hand."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from repot.clients.keycloak import AdminApi
from repot.clients.kubernetes.claims import helm_marks
from repot.clients.kubernetes.manifests import Manifests
from repot.commands.import_ import cutover
from repot.commands.keycloak import as_bot
from repot.commands.plan.planner import Planner
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment.change_cache import is_as_last_applied
from repot.deployment.deployment import Deployment
from repot.deployment.helm_releases import Installed, stored_releases
from repot.deployment.open import open_deployed
from repot.engine.events import OnEvent
from repot.engine.scheduler import run_concurrently
from repot.errors import RefusedError
from repot.guard.helm import STATEFUL_SET, holdings
from repot.model.keycloak import REALM
from repot.model.properties import Properties, label, reveal, urn_name
from repot.model.stages import STAGES
from repot.model.values import merge_values

# They end, and are then cleared away.
_PASSING = ("Job", "Pod")


@dataclass(frozen=True, kw_only=True)
class Drift:
    """One resource that was changed, deleted or granted by hand."""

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
    """A change by hand to an object in a Helm release.

    Pulumi sees only a release's values, so no plan has it.
    """

    drift: Drift
    wanted: Properties = field(repr=False)

    @property
    def held_data(self) -> bool:
        """A StatefulSet that is made again finds its claims."""
        is_gone = self.drift.change == "deleted"
        return is_gone and self.wanted["kind"] != STATEFUL_SET and bool(holdings([self.wanted], ""))


def drift(config: ConfigPath = DEFAULT_CONFIG, *, on_event: OnEvent | None = None) -> list[Drift]:
    """List where the live system differs from what was last applied. It changes nothing."""
    deployment = open_deployed(config, on_event)
    if cutover.is_pending(deployment):
        raise RefusedError("This deployment is Nebari's until its first deploy. See `repot plan`.")
    deployment.backend.stale_locks.require_no_live_run()
    with Planner(deployment, (), False, ()) as planner:
        planner.look_at_cloud()
        found = run_concurrently(
            STAGES, lambda stage, _: list(_in_stack(deployment, planner, stage))
        )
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
    releases = []
    for stage, state in deployment.backend.states.items():
        for urn, inputs in sorted(stored_releases(state).items()):
            history = installed.history(inputs)
            if history and history[0].status == "deployed":
                releases.append((stage, urn, history[0]))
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
    """Put back the approved objects of Helm releases, as those are after the deploy."""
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


_GROUP, _GRANTS = "keycloak:index/group:Group", "keycloak:index/groupRoles:GroupRoles"


def admin_grants(deployment: Deployment) -> dict[str, list[str]]:
    """Return the names of such roles, by the group's URN."""
    stored = deployment.backend.states["services"].managed
    groups = {urn: each["id"] for urn, each in stored.items() if each["type"] == _GROUP}
    grants = [reveal(each["inputs"]) for each in stored.values() if each["type"] == _GRANTS]
    if not groups:
        return {}
    api, found = as_bot(deployment), {}
    for urn, group in groups.items():
        declared = {role for each in grants if each["groupId"] == group for role in each["roleIds"]}
        extra = [each for each in _granted(api, group) if each["id"] not in declared]
        if names := sorted(each["name"] for each in extra if _administers(api, each, set())):
            found[urn] = names
    return found


def _granted(api: AdminApi, group: str) -> Iterator[Properties]:
    mapped = api.get(REALM, "groups", group, "role-mappings") or {}
    yield from mapped.get("realmMappings") or ()
    for client in (mapped.get("clientMappings") or {}).values():
        yield from client["mappings"]


def _administers(api: AdminApi, role: Properties, seen: set[str]) -> bool:
    """Return whether the role, or one that it contains, is an administrator's."""
    name = role["name"].lower()
    if "admin" in name or name == "impersonation" or name.startswith("manage-"):
        return not name.startswith("manage-account")  # That is a user's own account.
    seen.add(role["id"])
    parts = api.get(REALM, "roles-by-id", role["id"], "composites") if role["composite"] else ()
    return any(_administers(api, each, seen) for each in parts or () if each["id"] not in seen)
