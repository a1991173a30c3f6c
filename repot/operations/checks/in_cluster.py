"""The checks that ask Kubernetes."""

from collections.abc import Iterator
from contextlib import contextmanager

from repot.clouds.kubernetes.claims import Claims
from repot.clouds.kubernetes.pods import troubles
from repot.errors import RepotError
from repot.model.nodes import NodeGroup
from repot.model.properties import reveal
from repot.operations.checks.failures import CheckFailedError
from repot.operations.deployment.opening import Deployment


def cluster_answers(deployment: Deployment) -> None:
    if _pools(deployment):
        _ready_nodes(deployment)


def pools_are_filled(deployment: Deployment) -> None:
    """A cloud may report a pool as made, and never give it a machine."""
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
    """Those that must have a node."""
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
        down = cluster.unavailable_deployments(namespace)
        causes = [each.message for each in troubles(cluster, namespace)] if down else []
    if down:
        advice = " ".join(causes) or f"See `kubectl -n {namespace} get events`."
        raise CheckFailedError(f"No pod is available for {', '.join(down)}. {advice}")


@contextmanager
def failing() -> Iterator[None]:
    """A cluster that does not answer may do so at the next attempt."""
    try:
        yield
    except RepotError as error:
        raise CheckFailedError(str(error)) from None
