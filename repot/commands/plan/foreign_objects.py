"""Stops a plan that would take over a Kubernetes object which is someone else's."""

from collections.abc import Mapping

from repot.clients.kubernetes.nebari_objects import NEBARI_MANAGERS
from repot.clients.kubernetes.objects import Objects
from repot.commands.plan.stack_plan import StagePlan
from repot.deployment.deployment import Deployment
from repot.deployment.helm_releases import stored_objects
from repot.errors import RefusedError
from repot.guard.offline_diff import new_cluster
from repot.migrate.checkpoint import FIELD_MANAGER
from repot.model.properties import UNKNOWN, Properties, some_of
from repot.model.shared_cluster import SHARED_GROUPS
from repot.model.traefik import NEWER_GROUP
from repot.model.values import value_at

_PULUMI = "pulumi-kubernetes"


def require_none_taken_over(deployment: Deployment, planned: Mapping[str, StagePlan]) -> None:
    """Raise if an object to be created exists. It would be rewritten now, and deleted later."""
    created = [each for plan in planned.values() for each in plan.created]
    exported = planned["cluster"].outputs
    has_cluster = exported and exported.get("kubeconfig") == deployment.backend.states[
        "cluster"
    ].outputs.get("kubeconfig")
    if not (created and has_cluster) or new_cluster(planned["cluster"].steps):
        return
    cluster, states = deployment.cluster(), deployment.backend.states.values()
    ours = {_key(each) for state in states for each in stored_objects(state).values()}
    # A namespace that is yet to be made has nothing in it.
    empty = {it["metadata"]["name"] for it in created if it["kind"] == "Namespace"}
    wanted = [
        each
        for each in created
        if _key(each) not in ours and value_at(each, "metadata.namespace") not in {*empty, UNKNOWN}
    ]
    objects = Objects(cluster)
    if foreign := [each for each in wanted if _is_foreign(each, objects.metadata_of(each))]:
        raise RefusedError(_refusal(foreign))


def _key(manifest: Properties) -> tuple[str, str | None, str | None]:
    return (
        manifest["kind"],
        value_at(manifest, "metadata.namespace"),
        value_at(manifest, "metadata.name"),
    )


def _is_foreign(wanted: Properties, live: Properties | None) -> bool:
    if live is None or live.get("deletionTimestamp"):
        return False
    managers = {each["manager"] for each in live.get("managedFields") or ()}
    is_pulumis = any(each.startswith(_PULUMI) or each == FIELD_MANAGER for each in managers)
    if value_at(wanted, "spec.group") in SHARED_GROUPS:
        return not (is_pulumis or managers.intersection(NEBARI_MANAGERS))
    # Within a namespace, what Pulumi made is left from a run of ours that was cut short.
    return not (is_pulumis and "namespace" in live)


def _refusal(foreign: list[Properties]) -> str:
    names = [f"{each['kind']} {each['metadata']['name']}" for each in foreign]
    advice = (
        "If it is left from this deployment, run `repot recover --rebuild`. Otherwise remove it, "
        "or give this deployment's own another name with `patches`."
    )
    if any(value_at(each, "spec.group") == NEWER_GROUP for each in foreign):
        advice = "To use the CRDs of another Traefik, set `ingress.shared_crds: true`."
    return (
        f"The cluster already has {some_of(names)}, which this deployment's state does not know. "
        f"Nothing was changed. {advice}"
    )
