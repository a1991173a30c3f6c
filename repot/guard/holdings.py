"""What in a Helm manifest holds data, and what another manifest would do to it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from kubernetes.utils import parse_quantity

from repot.model.claims import MENTIONS_STORAGE, storage_requests
from repot.model.properties import Properties

CLAIM, STATEFUL_SET = "PersistentVolumeClaim", "StatefulSet"
_NOUNS = {
    CLAIM: "claim",
    STATEFUL_SET: "StatefulSet",
    "CustomResourceDefinition": "CRD",
    "Namespace": "namespace",
    "PersistentVolume": "volume",
}
_CEPH = "ceph.rook.io"
# The text of every object that makes a claim, or that holds data, has these patterns.
MAKES_CLAIMS = rf"kind\W+({CLAIM}|{STATEFUL_SET})"
HOLDS_DATA = rf"kind\W+({'|'.join(_NOUNS)})|{_CEPH}|{MENTIONS_STORAGE}"

Key = tuple[str, str, str]  # Kind, namespace and name.
Holdings = dict[Key, Properties]


@dataclass(frozen=True)
class Harm:
    what: str  # Such as "the claim hub-db-dir would go".
    shrinks: bool = False


def holdings(manifest: Iterable[Properties], namespace: str) -> Holdings:
    """A hook is no part of a release, so Helm deletes an object that becomes one."""
    return {
        (each["kind"], _at(each, "metadata", "namespace") or namespace, _name(each)): each
        for each in manifest
        if each["kind"] in _NOUNS
        or str(each.get("apiVersion")).startswith(_CEPH)
        or _requests(each)
        if _at(each, "metadata", "annotations", "helm.sh/hook") is None
    }


def described(held: Holdings) -> str:
    """Its claims, or failing those whatever else it has."""
    named = [f"the claim {name}" for _, _, name in claims(held)] or list(map(_called, held))
    more = f" and {len(named) - 3} more" if len(named) > 3 else ""
    return ", ".join(named[:3]) + more


def claims(held: Holdings) -> Holdings:
    """Those that it lists, and those that its StatefulSets make."""
    found = {key: each for key, each in held.items() if key[0] == CLAIM}
    for (kind, namespace, _), each in held.items():
        if kind != STATEFUL_SET:
            continue
        selected = _at(each, "spec", "selector", "matchLabels") or {}
        for volume, template in _templates(each).items():
            labels = {**(_at(template, "metadata", "labels") or {}), **selected}
            for ordinal in _ordinals(each):
                name = f"{volume}-{_name(each)}-{ordinal}"
                metadata = {**template["metadata"], "name": name, "labels": labels}
                found[CLAIM, namespace, name] = {"metadata": metadata, "spec": template.get("spec")}
    return found


def harms(before: Holdings, after: Holdings, live: Mapping[Key, Properties]) -> Iterator[Harm]:
    """`live` has the claims and StatefulSets that exist, since Helm undoes changes by hand."""
    for key, listed in before.items():
        now, new = live.get(key, listed), after.get(key)
        if key[0] == CLAIM and key not in live:
            continue
        if new is None:
            yield Harm(f"{_called(key)}{_with_claims(key, now)} would go")
        elif key[0] == CLAIM:
            yield from _shrinking(_called(key), now, new)
        else:
            yield from _template_harms(key, now, new)
            # Helm leaves alone a number that neither manifest has, such as an autoscaler's.
            is_scaled = any(_at(each, "spec", "replicas") is not None for each in (listed, new))
            if key[0] == STATEFUL_SET:
                yield from _scaling_harms(key, now if is_scaled else listed, new)


def _template_harms(key: Key, now: Properties, new: Properties) -> Iterator[Harm]:
    staying = _templates(new)
    for volume, template in _templates(now).items():
        made = [f"{volume}-{key[2]}-{each}" for each in _ordinals(now) if key[0] == STATEFUL_SET]
        what = f"the claim {', '.join(made)}" if made else f"the storage of {_called(key)}"
        if volume in staying:
            yield from _shrinking(what, template, staying[volume])
        else:
            yield Harm(f"{what} would no longer be used")


def _scaling_harms(key: Key, now: Properties, new: Properties) -> Iterator[Harm]:
    policy = ("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
    deletes = "Delete" in (_at(now, *policy), _at(new, *policy))
    # With another first ordinal, the pods start on empty claims whatever the policy.
    if deletes or _ordinals(now).start != _ordinals(new).start:
        fate = "deleted" if deletes else "left behind"
        for volume in sorted(_templates(now).keys() & _templates(new).keys()):
            for ordinal in (each for each in _ordinals(now) if each not in _ordinals(new)):
                yield Harm(f"the claim {volume}-{key[2]}-{ordinal} would be {fate} with its pod")


def _shrinking(what: str, now: Properties, new: Properties) -> Iterator[Harm]:
    was, size = (_at(each, "spec", "resources", "requests", "storage") for each in (now, new))
    if was and size and parse_quantity(size) < parse_quantity(was):
        yield Harm(f"{what} has {was}, and cannot be made smaller", shrinks=True)


def _templates(holder: Properties) -> dict[str, Properties]:
    """Return a StatefulSet's claim templates by name, or else an operator's requests by path."""
    if listed := _at(holder, "spec", "volumeClaimTemplates"):
        return {_name(each): each for each in listed}
    # Prometheus and its kin have one template, whose size and name can be compared.
    template = _at(holder, "spec", "storage", "volumeClaimTemplate")
    found = _requests(holder)
    if "spec.storage.volumeClaimTemplate" in found:
        return {_name(template): template}
    return {path: {} for path in found}


def _requests(holder: Properties) -> list[str]:
    return list(storage_requests(holder.get("spec")))


def _ordinals(stateful_set: Properties) -> range:
    start = int(_at(stateful_set, "spec", "ordinals", "start") or 0)
    replicas = _at(stateful_set, "spec", "replicas")
    return range(start, start + (1 if replicas is None else int(replicas)))


def _with_claims(key: Key, holder: Properties) -> str:
    made = [each[2] for each in claims({key: holder}) if each != key]
    return f", with the claim {', '.join(made)}," if made else ""


def _called(key: Key) -> str:
    return f"the {_NOUNS.get(key[0], key[0])} {key[2]}"


def _name(each: Properties) -> str:
    return str(_at(each, "metadata", "name") or "")


def _at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
