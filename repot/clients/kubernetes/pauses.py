"""Stops a workload for a while. It carries its former size, so that a crash loses nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from repot.clients.kubernetes.cluster import TIMEOUT, Cluster
from repot.clients.wait import wait_until_empty
from repot.errors import RepotError

_FORMER_SIZE = "repot/paused-replicas"
_KINDS = ("deployment", "stateful_set")
_STOP_SECONDS, _START_SECONDS = 300, 900


class Pauses:
    """Scales workloads down to zero, and back to their former size."""

    def __init__(self, cluster: Cluster, namespace: str) -> None:
        self._cluster, self._namespace = cluster, namespace

    @contextmanager
    def of(self, *names: str) -> Iterator[None]:
        try:
            for name in names:
                self.stop(name)
            yield
        finally:
            for name in names:
                self.resume(name)

    def exists(self, name: str) -> bool:
        return name in self._workloads()

    def is_stopped(self, name: str) -> bool:
        return not self._workloads()[name][1].spec.replicas

    def paused(self) -> list[str]:
        return [name for name, (_, each) in self._workloads().items() if _former_size(each)]

    def stop(self, name: str) -> None:
        if name not in (workloads := self._workloads()):
            raise RepotError(f"There is no Deployment or StatefulSet {name}. Run `repot drift`.")
        kind, live = workloads[name]
        self._resize(kind, name, 0, _former_size(live) or str(live.spec.replicas))
        selector = ",".join(map("=".join, live.spec.selector.match_labels.items()))
        pods = self._cluster.core.list_namespaced_pod
        if wait_until_empty(
            _STOP_SECONDS,
            lambda: self._cluster.listed(pods, self._namespace, label_selector=selector),
        ):
            raise RepotError(f"The pods of {name} do not stop.")

    def resume(self, name: str) -> None:
        """Scale a paused workload back up. One that is not paused, or is gone, is left alone."""
        kind, live = self._workloads().get(name, ("", None))
        if live and (size := _former_size(live)):
            self._resize(kind, name, int(size), None)

    def await_ready(self, *names: str) -> None:
        def unready() -> list[str]:
            workloads = self._workloads()
            found = {name: workloads[name][1] for name in names}
            return [
                k for k, it in found.items() if it.spec.replicas and not it.status.ready_replicas
            ]

        if left := wait_until_empty(_START_SECONDS, unready):
            raise RepotError(f"{', '.join(left)} does not start again. See `repot status`.")

    def _resize(self, kind: str, name: str, size: int, former: str | None) -> None:
        change = {"metadata": {"annotations": {_FORMER_SIZE: former}}, "spec": {"replicas": size}}
        with self._cluster.reaching():
            patch = getattr(self._cluster.apps, f"patch_namespaced_{kind}")
            patch(name, self._namespace, change, **TIMEOUT)

    def _workloads(self) -> dict[str, tuple[str, Any]]:
        cluster = self._cluster
        return {
            each.metadata.name: (kind, each)
            for kind in _KINDS
            for each in cluster.listed(
                getattr(cluster.apps, f"list_namespaced_{kind}"), self._namespace
            )
        }


def _former_size(workload: Any) -> str | None:
    size: str | None = (workload.metadata.annotations or {}).get(_FORMER_SIZE)
    return size
