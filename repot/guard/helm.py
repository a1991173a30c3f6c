"""Finds what holds data in a Helm release, and what an upgrade would do to it."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from kubernetes.utils import parse_quantity

from repot.model.claims import MENTIONS_STORAGE, storage_requests
from repot.model.properties import UNKNOWN, Properties, leaves
from repot.model.values import item_at, merge_values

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
    """One thing that a Helm upgrade would do to data."""

    what: str  # Such as "the claim hub-db-dir would go".
    shrinks: bool = False


def holdings(manifest: Iterable[Properties], namespace: str) -> Holdings:
    """Return the objects of a manifest that hold data.

    A hook is no part of a release, so Helm deletes an object that becomes one.
    """
    return {
        (each["kind"], item_at(each, "metadata", "namespace") or namespace, _name(each)): each
        for each in manifest
        if each["kind"] in _NOUNS
        or str(each.get("apiVersion")).startswith(_CEPH)
        or _requests(each)
        if item_at(each, "metadata", "annotations", "helm.sh/hook") is None
    }


def described(held: Holdings) -> str:
    """Name the claims among these objects, or else whatever other objects there are."""
    named = [f"the claim {name}" for _, _, name in claims(held)] or list(map(_called, held))
    more = f" and {len(named) - 3} more" if len(named) > 3 else ""
    return ", ".join(named[:3]) + more


def claims(held: Holdings) -> Holdings:
    """Return the claims that these objects list, and those that their StatefulSets make."""
    found = {key: each for key, each in held.items() if key[0] == CLAIM}
    for (kind, namespace, _), each in held.items():
        if kind != STATEFUL_SET:
            continue
        selected = item_at(each, "spec", "selector", "matchLabels") or {}
        for volume, template in _templates(each).items():
            labels = {**(item_at(template, "metadata", "labels") or {}), **selected}
            for ordinal in _ordinals(each):
                name = f"{volume}-{_name(each)}-{ordinal}"
                metadata = {**template["metadata"], "name": name, "labels": labels}
                found[CLAIM, namespace, name] = {"metadata": metadata, "spec": template.get("spec")}
    return found


def harms(before: Holdings, after: Holdings, live: Mapping[Key, Properties]) -> Iterator[Harm]:
    """Yield what an upgrade from one manifest to another would do to data.

    `live` has the claims and StatefulSets that exist, since Helm undoes changes by hand.
    """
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
            is_scaled = any(item_at(each, "spec", "replicas") is not None for each in (listed, new))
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
    deletes = "Delete" in (item_at(now, *policy), item_at(new, *policy))
    # With another first ordinal, the pods start on empty claims whatever the policy.
    if deletes or _ordinals(now).start != _ordinals(new).start:
        fate = "deleted" if deletes else "left behind"
        for volume in sorted(_templates(now).keys() & _templates(new).keys()):
            for ordinal in (each for each in _ordinals(now) if each not in _ordinals(new)):
                yield Harm(f"the claim {volume}-{key[2]}-{ordinal} would be {fate} with its pod")


def _shrinking(what: str, now: Properties, new: Properties) -> Iterator[Harm]:
    was, size = (item_at(each, "spec", "resources", "requests", "storage") for each in (now, new))
    if was and size and parse_quantity(size) < parse_quantity(was):
        yield Harm(f"{what} has {was}, and cannot be made smaller", shrinks=True)


def _templates(holder: Properties) -> dict[str, Properties]:
    """Return a StatefulSet's claim templates by name, or else an operator's requests by path."""
    if listed := item_at(holder, "spec", "volumeClaimTemplates"):
        return {_name(each): each for each in listed}
    # Prometheus and its kin have one template, whose size and name can be compared.
    template = item_at(holder, "spec", "storage", "volumeClaimTemplate")
    found = _requests(holder)
    if "spec.storage.volumeClaimTemplate" in found:
        return {_name(template): template}
    return {path: {} for path in found}


def _requests(holder: Properties) -> list[str]:
    return list(storage_requests(holder.get("spec")))


def _ordinals(stateful_set: Properties) -> range:
    start = int(item_at(stateful_set, "spec", "ordinals", "start") or 0)
    replicas = item_at(stateful_set, "spec", "replicas")
    return range(start, start + (1 if replicas is None else int(replicas)))


def _with_claims(key: Key, holder: Properties) -> str:
    made = [each[2] for each in claims({key: holder}) if each != key]
    return f", with the claim {', '.join(made)}," if made else ""


def _called(key: Key) -> str:
    return f"the {_NOUNS.get(key[0], key[0])} {key[2]}"


def _name(each: Properties) -> str:
    return str(item_at(each, "metadata", "name") or "")


# With one of these, the chart and its values no longer tell what the manifest is.
_OPAQUE = ("postrender", "valueYamlFiles")


class UnforeseeableError(Exception):
    """Says why, and holds no value."""


def as_upgraded(inputs: Properties, live_values: Properties) -> Properties:
    """Return a release's inputs, with the values as the provider and Helm will work them out."""
    for key, value in inputs.items():
        if key in _OPAQUE and value:
            raise UnforeseeableError(
                f"`{key}` changes the manifest in ways that cannot be foreseen"
            )
        if value == UNKNOWN or (key != "values" and UNKNOWN in leaves(value)):
            raise UnforeseeableError(f"`{key}` is not known until it is applied")
    values = _stood_in(inputs.get("values") or {}, live_values, "values")
    if not inputs.get("allowNullValues"):
        values = _without_nulls(values)
    if not inputs.get("resetValues") and (inputs.get("reuseValues") or not values):
        values = merge_values(live_values, values)
    return {**inputs, "values": values}


def _stood_in(value: Any, live: Any, path: str) -> Any:
    """Replace unknown text, such as a new password, with one that is unlike any there has been.

    So a claim that is named after it, or that needs it to stay as it is, is seen to go. Nothing
    can stand in for a switch, a number or a block.
    """
    if value == UNKNOWN:
        if not isinstance(live, str | None):
            raise UnforeseeableError(f"`{path}` is not known until it is applied")
        return f"unknown{secrets.token_hex(16)}"
    if isinstance(value, dict):
        before = live if isinstance(live, dict) else {}
        return {key: _stood_in(it, before.get(key), f"{path}.{key}") for key, it in value.items()}
    if isinstance(value, list):
        before = dict(enumerate(live)) if isinstance(live, list) else {}
        return [_stood_in(it, before.get(at), f"{path}.{at}") for at, it in enumerate(value)]
    return value


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value if item is not None]
    return value
