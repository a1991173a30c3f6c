"""The guard's rules that must ask the cluster or replay a stack. Each does so only if need be."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from kubernetes import client

from repot.clients.kubernetes.cluster import Cluster
from repot.deployment.deployment import Deployment
from repot.engine.declaration import Declaration
from repot.engine.preview import Change
from repot.errors import RepotError
from repot.guard import outages
from repot.guard.plan import Refusal
from repot.guard.sizes import CLAIM, VOLUME, resizings
from repot.model.nodes import NodeGroup
from repot.model.properties import Properties, reveal, urn_type


class LiveChecks:
    """The guard's rules for one stack that must ask the cluster or replay the program."""

    def __init__(
        self, deployment: Deployment, stage: str, declared: Callable[[], Declaration]
    ) -> None:
        self._deployment, self._declared = deployment, declared
        self._state = deployment.backend.states[stage]

    def to(self, changes: Sequence[Change], lost: Sequence[Refusal]) -> list[Refusal]:
        return [
            *self.to_sizes([each for each in changes if each.op == "update"]),
            *outages.load_balancer_outages(changes, self._state),
            *(found for each in changes for found in self._to_nodes(each, lost)),
        ]

    def to_sizes(self, updates: Sequence[Change]) -> list[Refusal]:
        stored = {
            each.urn: each.was or each.urn
            for each in updates
            if urn_type(each.urn) in (CLAIM, VOLUME)
        }
        if not stored:
            return []
        core, namespace = self._cluster.core, self._deployment.config.namespace
        found = {
            CLAIM: self._listed(core.list_namespaced_persistent_volume_claim, namespace),
            VOLUME: self._listed(core.list_persistent_volume),
        }
        live = {(kind, each["metadata"]["name"]): each for kind in found for each in found[kind]}
        classes = self._listed(client.StorageV1Api(core.api_client).list_storage_class)
        growing = [each["metadata"]["name"] for each in classes if each.get("allowVolumeExpansion")]
        declared = [(stored[each.urn], each) for each in self._declared() if each.urn in stored]
        return list(resizings(declared, live, self._state.data, growing))

    def _to_nodes(self, change: Change, lost: Sequence[Refusal]) -> Iterator[Refusal]:
        deployment = self._deployment
        stored = self._state.resources.get(change.was or change.urn)
        group = stored and deployment.cloud.node_group(stored["type"], reveal(stored.get("inputs")))
        # With nothing deployed in it, the cluster has no users, and may have no address.
        if not (stored and group and deployment.backend.states["addons"].managed):
            return
        # A group that was deleted by hand has no users, but must come back beside its disks.
        is_remade = change.op == "create"
        if not (is_remade or outages.stops_nodes(change, group)):
            return
        goes_with_cluster = any(each.urn in stored.get("dependencies", ()) for each in lost)
        try:
            if not is_remade:
                yield from outages.users_outage(change, group, self._occupancy)
            if change.op != "delete" and not goes_with_cluster:
                yield from self._to_zones(change, group)
        except RepotError as error:
            yield outages.unknown_outage(change, str(error))

    def _to_zones(self, change: Change, group: NodeGroup) -> Iterator[Refusal]:
        if disks := self._occupancy.zones_of_claims(group):
            inputs = next(each.plain for each in self._declared() if each.urn == change.urn)
            offered = self._deployment.cloud.node_zones(self._deployment.config, inputs)
            yield from outages.stranding(change, group, disks, offered)

    @cached_property
    def _occupancy(self) -> outages.Occupancy:
        return read_occupancy(self._deployment)

    @cached_property
    def _cluster(self) -> Cluster:
        return self._deployment.cluster()

    def _listed(self, call: Any, *arguments: str) -> list[Properties]:
        return _listed(self._cluster, call, *arguments)


def read_occupancy(deployment: Deployment) -> outages.Occupancy:
    """Return the cluster's nodes and volumes, and the platform's pods."""
    cluster, namespace = deployment.cluster(), deployment.config.namespace
    return outages.Occupancy(
        namespace=namespace,
        nodes=_listed(cluster, cluster.core.list_node),
        pods=_listed(cluster, cluster.core.list_namespaced_pod, namespace),
        volumes=_listed(cluster, cluster.core.list_persistent_volume),
    )


def _listed(cluster: Cluster, call: Any, *arguments: str) -> list[Properties]:
    found = cluster.listed(call, *arguments)
    return list(cluster.core.api_client.sanitize_for_serialization(found))
