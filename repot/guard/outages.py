"""Changes that lose no data, but cut users off: of the load balancer, or of their nodes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from repot.engine.preview import Change
from repot.guard.plan import FATES, Refusal, RefusalKind
from repot.model.nodes import NodeGroup
from repot.model.properties import Properties, reveal, urn_name
from repot.state.stack_state import StackState

_SERVICE = "kubernetes:core/v1:Service"
# Their pods start again by themselves. A user's server or Dask cluster does not.
_CONTROLLERS = {"DaemonSet", "Job", "Node", "ReplicaSet", "StatefulSet"}
_PODS_NAMED = 3


@dataclass(frozen=True, kw_only=True)
class Occupancy:
    """What the cluster has: all its nodes and volumes, and the platform's pods."""

    namespace: str
    nodes: Sequence[Properties]
    pods: Sequence[Properties]
    volumes: Sequence[Properties]

    def pods_on(self, group: NodeGroup) -> list[Properties]:
        nodes = {
            each["metadata"]["name"]
            for each in self.nodes
            if group.labels.items() <= each["metadata"].get("labels", {}).items()
        }
        return [each for each in self._placed if each["spec"]["nodeName"] in nodes]

    def zones_of_claims(self, group: NodeGroup) -> dict[str, set[str]]:
        """Return the zones in which each disk of a group's pods can attach.

        Unmounted ones count as `general`'s.
        """
        own, mounted = _claims(self.pods_on(group)), _claims(self._placed)
        found = {}
        for volume in self.volumes:
            claim = volume["spec"].get("claimRef", {})
            is_bound = volume.get("status", {}).get("phase") == "Bound"
            if is_bound and claim["namespace"] == self.namespace and (zones := _zones(volume)):
                name = claim["name"]
                if name in own or (group.name == "general" and name not in mounted):
                    found[name] = zones
        return found

    @property
    def _placed(self) -> list[Properties]:
        return [
            each
            for each in self.pods
            if each["spec"].get("nodeName")
            and each.get("status", {}).get("phase") not in ("Succeeded", "Failed")
        ]


def load_balancer_outages(changes: Iterable[Change], state: StackState) -> Iterator[Refusal]:
    for change in changes:
        urn = change.was or change.urn
        stored = state.resources.get(urn)
        if stored is None or stored["type"] != _SERVICE:
            continue
        is_public = reveal(stored["inputs"])["spec"].get("type") == "LoadBalancer"
        if is_public and (change.op in FATES or "spec.type" in change.fields):
            detail = "A new load balancer gets another address, which DNS must follow."
            yield _outage(change, "the platform's public address", detail)


def stops_nodes(change: Change, group: NodeGroup) -> bool:
    touched = {field.partition(".")[0].partition("[")[0] for field in change.fields}
    return change.op in FATES or (change.op == "update" and bool(touched & group.renewed_by))


def users_outage(change: Change, group: NodeGroup, occupancy: Occupancy) -> Iterator[Refusal]:
    names = sorted(
        pod["metadata"]["name"]
        for pod in occupancy.pods_on(replace(group, labels={}) if group.stops_others else group)
        if not _CONTROLLERS & {each["kind"] for each in pod["metadata"].get("ownerReferences", ())}
    )
    if names:
        more = f" and {len(names) - _PODS_NAMED} more" if len(names) > _PODS_NAMED else ""
        yield _outage(change, f"users' running pods: {', '.join(names[:_PODS_NAMED])}{more}")


def unknown_outage(change: Change, cause: str) -> Refusal:
    return _outage(change, "whatever pods are on it", f"{cause.rstrip('.')}.")


def stranding(
    change: Change, group: NodeGroup, disks: dict[str, set[str]], offered: Collection[str]
) -> Iterator[Refusal]:
    """Refuse new nodes that could start in one of the `offered` zones that lacks a disk."""
    common = set.intersection(*disks.values())
    if set(offered) <= common:
        return
    holds = f"the pods of {', '.join(sorted(disks))}"
    if not common:  # No setting suits them all, so it is the operator's choice.
        zones = ", ".join(sorted(set.union(*disks.values())))
        yield _outage(change, holds, f"Their disks are in {zones}, and each needs a node there.")
        return
    detail = (
        f"Their disks are in {min(common)}, and a new node could start in "
        f"{', '.join(sorted(set(offered) - common))}. Set `{group.zone_key}` to keep it there."
    )
    yield _outage(change, holds, detail, kind="fixed")


def _outage(change: Change, holds: str, detail: str = "", kind: RefusalKind = "outage") -> Refusal:
    urn, fate = change.was or change.urn, FATES.get(change.op, "replaced")
    return Refusal(label=urn_name(urn), holds=holds, urn=urn, fate=fate, kind=kind, detail=detail)


def _claims(pods: Iterable[Properties]) -> set[str]:
    sources = (volume for pod in pods for volume in pod["spec"].get("volumes", ()))
    return {
        each["persistentVolumeClaim"]["claimName"]
        for each in sources
        if "persistentVolumeClaim" in each
    }


def _zones(volume: Properties) -> set[str]:
    terms = volume["spec"].get("nodeAffinity", {}).get("required", {}).get("nodeSelectorTerms", ())
    zones: set[str] = set()
    for term in terms:
        for rule in term.get("matchExpressions", ()):
            # This matches Kubernetes' own label, its older one, and each driver's.
            if rule["key"].endswith("/zone") and rule["operator"] == "In":
                zones.update(rule["values"])
    return zones
