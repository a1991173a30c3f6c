"""Restarts the workloads that would otherwise keep a Secret's old value."""

from base64 import b64decode
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from repot.clients.kubernetes.cluster import TIMEOUT, Cluster

_ANNOTATION = "kubectl.kubernetes.io/restartedAt"


class Readers:
    """Restarts the workloads that read a Secret.

    Create it before a deploy, so that it knows which pods the deploy has replaced already.
    """

    def __init__(self, cluster: Cluster, namespace: str) -> None:
        self._cluster, self._namespace = cluster, namespace
        self._before = self._templates()

    def restart(self, *values: str) -> list[str]:
        """Restart the Deployments that read a Secret with one of these in it, and name them."""
        cluster = self._cluster
        holders = {
            each.metadata.name
            for each in cluster.listed(cluster.core.list_namespaced_secret, self._namespace)
            if _holds(each, values)
        }
        stale = [
            name
            for name, template in self._templates().items()
            if template == self._before.get(name) and holders & set(_secrets_of(template.spec))
        ]
        marked = {"metadata": {"annotations": {_ANNOTATION: datetime.now(UTC).isoformat()}}}
        for name in stale:
            with cluster.reaching():
                change = {"spec": {"template": marked}}
                cluster.apps.patch_namespaced_deployment(name, self._namespace, change, **TIMEOUT)
        return stale

    def _templates(self) -> dict[str, Any]:
        found = self._cluster.listed(self._cluster.apps.list_namespaced_deployment, self._namespace)
        return {each.metadata.name: each.spec.template for each in found}


def _holds(secret: Any, values: Iterable[str]) -> bool:
    content = b"\n".join(map(b64decode, (secret.data or {}).values()))
    return any(value.encode() in content for value in values)


def _secrets_of(pod: Any) -> Iterator[str]:
    yield from (each.secret.secret_name for each in pod.volumes or () if each.secret)
    for container in pod.containers:
        yield from (each.secret_ref.name for each in container.env_from or () if each.secret_ref)
        sources = (each.value_from for each in container.env or () if each.value_from)
        yield from (each.secret_key_ref.name for each in sources if each.secret_key_ref)
