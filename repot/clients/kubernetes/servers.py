"""Lists and stops users' servers by their pods, which works with any hub, or with none running."""

from repot.clients.kubernetes.cluster import TIMEOUT, Cluster
from repot.clients.wait import wait_until_empty
from repot.errors import RepotError
from repot.model.properties import some_of

_SELECTOR = "component=singleuser-server"
_OWNER = "hub.jupyter.org/username"
_STOP_SECONDS = 300


class UserServers:
    """The servers in a namespace. The hub notices within a minute that one has gone."""

    def __init__(self, cluster: Cluster, namespace: str) -> None:
        self._cluster, self._namespace = cluster, namespace

    def users(self) -> list[str]:
        """Return the names of the users who have a server."""
        return sorted(set(self._owners().values()))

    def stop(self, user: str | None = None) -> None:
        """Stop one user's servers, or everyone's, and wait until their pods have gone."""

        def delete() -> list[str]:
            pods = [pod for pod, owner in self._owners().items() if user in (None, owner)]
            for pod in pods:
                with self._cluster.reaching(missing_ok=True):
                    self._cluster.core.delete_namespaced_pod(pod, self._namespace, **TIMEOUT)
            return pods

        if left := wait_until_empty(_STOP_SECONDS, delete):
            raise RepotError(
                f"The server {some_of(left)} does not stop. "
                f"See `kubectl -n {self._namespace} describe pod {left[0]}`."
            )

    def _owners(self) -> dict[str, str]:
        """Return the user of each server, by its pod's name."""
        listing = self._cluster.core.list_namespaced_pod
        pods = self._cluster.listed(listing, self._namespace, label_selector=_SELECTOR)
        # The pod of a Job or a workflow may have that label too, but only a server has no owner.
        return {
            pod.metadata.name: pod.metadata.annotations[_OWNER]
            for pod in pods
            if _OWNER in (pod.metadata.annotations or {}) and not pod.metadata.owner_references
        }
