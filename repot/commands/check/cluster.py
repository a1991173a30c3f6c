"""The checks that ask Kubernetes."""

from collections.abc import Iterator
from contextlib import contextmanager

from repot.clients.kubernetes.claims import Claims
from repot.clients.kubernetes.objects import Objects
from repot.clients.kubernetes.pods import troubles
from repot.commands.check.failures import CheckFailedError
from repot.deployment.deployment import Deployment
from repot.deployment.helm_releases import Installed, stored_objects, stored_releases
from repot.errors import RepotError
from repot.model.nodes import NodeGroup
from repot.model.properties import Properties, reveal, some_of
from repot.model.values import value_at
from repot.state.stack_state import StackState

_WORKLOADS = ("Deployment", "StatefulSet")


def cluster_answers(deployment: Deployment) -> None:
    if _pools(deployment):
        _ready_nodes(deployment)


def pools_are_filled(deployment: Deployment) -> None:
    """Check that each pool has its nodes.

    A cloud may report a pool as made, and never give it a machine.
    """
    pools = _pools(deployment)
    nodes = _ready_nodes(deployment) if pools else []
    short = []
    for pool in pools:
        ready = sum(pool.labels.items() <= labels.items() for labels in nodes)
        if ready < pool.min_nodes:
            short.append(f"The node pool {pool.name} has {ready} of {pool.min_nodes} Ready nodes.")
    if short:
        raise CheckFailedError(
            f"{' '.join(short)} Check the account's quota, and that the region has machines of "
            "that type. Then deploy again."
        )


def _pools(deployment: Deployment) -> list[NodeGroup]:
    """Return the pools that must have a node."""
    stored = deployment.backend.states["cluster"].managed.values()
    found = (deployment.cloud.node_group(it["type"], reveal(it.get("inputs"))) for it in stored)
    return [each for each in found if each and each.min_nodes]


def _ready_nodes(deployment: Deployment) -> list[dict[str, str]]:
    try:
        return deployment.cluster().ready_nodes()
    except RepotError as error:  # A new cluster takes a while to let its maker in.
        raise CheckFailedError(
            deployment.backend.redact(f"The node pools cannot be checked. {error}")
        ) from None


def namespace_exists(deployment: Deployment) -> None:
    namespace = deployment.config.namespace
    with failing():
        exists = deployment.cluster().has_namespace(namespace)
    if not exists:
        raise CheckFailedError(f"The namespace {namespace} is not there. Run `repot plan`.")


def home_is_bound(deployment: Deployment) -> None:
    namespace = deployment.config.namespace
    name = reveal(deployment.backend.states["storage"].outputs["home_claim"])
    with failing():
        claim = Claims(deployment.cluster(), namespace).live().get(name)
    phase = claim.status.phase if claim else "missing"
    if phase != "Bound":
        raise CheckFailedError(
            f"The claim {name}, which has the home directories, is {phase}. "
            f"See `kubectl -n {namespace} describe pvc {name}`."
        )


def workloads_are_available(deployment: Deployment) -> None:
    namespace = deployment.config.namespace
    with failing():
        cluster = deployment.cluster()
        down = cluster.unavailable_workloads(namespace, lambda: _meant_to_run(deployment))
        causes = [each.message for each in troubles(cluster, namespace)] if down else []
    if down:
        advice = " ".join(causes) or f"See `kubectl -n {namespace} get events`."
        raise CheckFailedError(f"No pod is available for {', '.join(down)}. {advice}")


def _meant_to_run(deployment: Deployment) -> set[str]:
    """Return the names of the workloads that a stack or one of its charts gives any pods."""
    installed = Installed(deployment)
    declared: list[Properties] = []
    for state in deployment.backend.states.values():
        declared += stored_objects(state).values()
        for inputs in stored_releases(state).values():
            for release in installed.history(inputs)[:1]:
                declared += release.objects(rf"kind\W+({'|'.join(_WORKLOADS)})")
    workloads = (each for each in declared if each["kind"] in _WORKLOADS)
    return {it["metadata"]["name"] for it in workloads if value_at(it, "spec.replicas") != 0}


def objects_exist(stage: str, deployment: Deployment) -> None:
    """Check that the cluster has each object in the stack's state, such as its routes and CRDs."""
    stored = stored_objects(deployment.backend.states[stage]).values()
    if stage == "services" and not is_serving(deployment.backend.states[stage]):
        raise CheckFailedError("The platform's services have been removed. Run `repot deploy`.")
    with failing():
        # A Job ends, and is then cleared away.
        gone = Objects(deployment.cluster()).missing(it for it in stored if it["kind"] != "Job")
    if gone:
        names = some_of([f"{each['kind']}/{each['metadata']['name']}" for each in gone])
        raise CheckFailedError(f"The cluster lacks {names}. Run `repot plan`.")


def is_serving(services: StackState) -> bool:
    """Return whether the last stack has its routes. `destroy --keep-data` leaves it with none."""
    return any(each["type"].endswith(":IngressRoute") for each in services.managed.values())


@contextmanager
def failing() -> Iterator[None]:
    """Turn an error into a failed check, so that a cluster that does not answer is asked again."""
    try:
        yield
    except RepotError as error:
        raise CheckFailedError(str(error)) from None
