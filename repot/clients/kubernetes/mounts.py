"""Stops the pods that would hold up the deletion of a claim, or hang without its NFS server."""

from collections.abc import Callable, Collection
from datetime import UTC, datetime, timedelta
from typing import Any

from repot.clients.kubernetes.claims import Claims
from repot.clients.kubernetes.cluster import TIMEOUT
from repot.clients.wait import wait_until_empty

# A pod whose NFS server is gone cannot unmount it, and would never end by itself.
_OVERDUE = timedelta(seconds=60)
_WAIT_SECONDS = 240


class Mounts:
    """Stops the pods that mount a claim or an NFS share.

    It deletes only pods that have a node, and scales nothing.

    The scheduler places no pod whose claim is gone or being deleted. So what a controller makes
    next waits, and starts by itself once the claim is back, whatever has become of this process.
    """

    def __init__(self, claims: Claims, on_stop: Callable[[str], None]) -> None:
        self._claims, self._cluster, self._on_stop = claims, claims.cluster, on_stop

    def servers_behind(self, name: str) -> set[str]:
        """Return the addresses of the NFS servers that this claim leads to, or whose disk it is."""
        core, namespace = self._cluster.core, self._claims.namespace
        labels = [pod.metadata.labels or {} for pod in self._pods() if name in _claims_of(pod)]
        serving = {
            each.spec.cluster_ip
            for each in self._cluster.listed(core.list_namespaced_service, namespace)
            if each.spec.selector and any(each.spec.selector.items() <= it.items() for it in labels)
        }
        used = {it.nfs_server for it in self._claims.volumes() if it.claim == name}
        return set(filter(None, serving | used))

    def stop_clients(self, servers: Collection[str]) -> None:
        """Stop the pods that mount from these NFS servers, and wait until they have ended."""
        if not servers:
            return
        shares = {each.claim for each in self._claims.volumes() if each.nfs_server in servers}
        uids = {
            pod.metadata.uid
            for pod in self._pods()
            if _claims_of(pod) & shares
            or any(each.nfs and each.nfs.server in servers for each in pod.spec.volumes or ())
        }
        wait_until_empty(_WAIT_SECONDS, lambda: self._stop(lambda pod: pod.metadata.uid in uids))

    def stop_mounting(self, names: Collection[str]) -> None:
        self._stop(lambda pod: bool(_claims_of(pod).intersection(names)))

    def _stop(self, is_chosen: Callable[[Any], bool]) -> list[Any]:
        chosen = list(filter(is_chosen, self._pods()))
        for pod in chosen:
            if pod.metadata.deletion_timestamp is None:
                self._delete(pod)
                self._on_stop(pod.metadata.name)
            elif datetime.now(UTC) > pod.metadata.deletion_timestamp + _OVERDUE:
                self._delete(pod, grace_period_seconds=0)
        return chosen

    def _delete(self, pod: Any, **options: int) -> None:
        with self._cluster.reaching(missing_ok=True):
            self._cluster.core.delete_namespaced_pod(
                pod.metadata.name, pod.metadata.namespace, **options, **TIMEOUT
            )

    def _pods(self) -> list[Any]:
        call = self._cluster.core.list_namespaced_pod
        return self._cluster.listed(call, self._claims.namespace, field_selector="spec.nodeName!=")


def _claims_of(pod: Any) -> set[str]:
    sources = (each.persistent_volume_claim for each in pod.spec.volumes or ())
    return {each.claim_name for each in sources if each}
