"""Takes what was in a replaced cluster out of state, so that it is made again in the new one."""

from collections.abc import Iterator
from contextlib import contextmanager

from repot.deployment.deployment import Deployment
from repot.guard.keep_data import IN_CLUSTER, of_types
from repot.model.data import is_cluster
from repot.model.stages import downstream
from repot.state.stack_state import StackState


@contextmanager
def replacing_cluster(deployment: Deployment) -> Iterator[None]:
    """Wrap an apply that may replace the cluster, and then forget what was in the old one.

    A replacement may turn out to be an update, and a failed apply may have made the new cluster.
    """
    backend = deployment.backend
    before = _clusters(backend.states["cluster"])
    try:
        yield
    finally:
        backend.load("cluster")
        now = _clusters(backend.states["cluster"])
        if now and not now & before:
            _forget_contents(deployment)


def _forget_contents(deployment: Deployment) -> None:
    backend = deployment.backend
    for stage in reversed(downstream("cluster")):
        if gone := of_types(backend.states[stage], IN_CLUSTER):
            backend.forget(stage, gone)
            deployment.say("progress", stage, "forgot what was in the old cluster")


def _clusters(state: StackState) -> set[tuple[str, str]]:
    """Return each cluster's ID and time of creation.

    An ID may be just the name, which a new one has too.
    """
    return {
        (repr(each.get("id")), each.get("created", ""))
        for each in state.managed.values()
        if is_cluster(each["type"])
    }
