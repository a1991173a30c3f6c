"""Lets data go, once its owner has said so."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from repot.model.properties import reveal
from repot.operations.deployment import Deployment

_CLAIM = "kubernetes:core/v1:PersistentVolumeClaim"


@contextmanager
def released(deployment: Deployment, stage: str, urns: Collection[str]) -> Iterator[None]:
    """Unprotects just these resources, and protects again whichever are left afterwards."""
    if not urns:
        yield
        return
    backend = deployment.backend
    going = [backend.states[stage].resources[urn] for urn in urns]
    claims = {
        reveal(each["inputs"])["metadata"]["name"] for each in going if each["type"] == _CLAIM
    }
    if claims:
        # Deletion hangs on a claim that a pod mounts, and on a pod whose NFS server has gone.
        for pod in deployment.cluster().stop_pods_mounting(deployment.config.namespace, claims):
            deployment.say("progress", stage, f"stopped the pod {pod}")
    try:
        backend.stack(stage).set_protection(urns, False)
        yield
    finally:
        backend.load(stage)
        backend.protect(stage)
