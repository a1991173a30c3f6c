"""Compares what repot declares with what Nebari set, in both directions.

A preview compares only the fields that we declare. The others would go at the next update.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from repot.engine.declaration import Registration
from repot.migrate import manifests, releases
from repot.migrate.matching import well_formed
from repot.migrate.sdk_classes import input_names
from repot.migrate.type_mapping import legacy_outputs, row_for
from repot.model.properties import Properties, label
from repot.tfstate.resources import LegacyResource

ABSENT = "(absent)"
Keys = tuple[str, ...]


class Setting(NamedTuple):
    """An input of ours, and the value with which it would equal Nebari's. None removes it."""

    keys: Keys
    value: Any


@dataclass(frozen=True)
class Mismatch:
    """One field in which repot's declaration differs from Nebari's."""

    # Our short type and logical name, as in Deployment/traefik, or else Nebari's address.
    resource: str
    path: str  # Dotted, also into JSON and YAML text. Empty if one side lacks the resource.
    theirs: Any = field(repr=False)  # Either value may be a secret.
    ours: Any = field(repr=False)
    remedy: Setting | None = field(default=None, repr=False)


def shown_paths(mismatches: Iterable[Mismatch]) -> tuple[str, ...]:
    """Return the paths to print.

    None leads into a Secret's text, where even a key may be a token.
    """
    paths = (
        ".".join(each.remedy.keys)
        if each.remedy and each.resource.startswith("Secret/")
        else each.path
        for each in mismatches
    )
    return tuple(dict.fromkeys(paths))


def differences(old: LegacyResource, new: Registration) -> list[Mismatch]:
    with well_formed(old):
        if new.type == releases.RELEASE:
            return between(new, *releases.comparable(old, new.plain))
        if new.type.startswith("kubernetes:"):
            return between(new, *manifests.comparable(old, new.type, new.plain))
        return bridged_differences(new, legacy_outputs(old, new.type))


def between(new: Registration, theirs: Properties, ours: Properties) -> list[Mismatch]:
    return [
        Mismatch(label(new.urn), ".".join(keys), was, now, remedy)
        for keys, was, now, remedy in _differing((), theirs, ours)
    ]


def bridged_differences(new: Registration, outputs: Properties) -> list[Mismatch]:
    """Compare a resource with the outputs that its provider has, or would have, for it."""
    row, inputs, ours = row_for(new.type), input_names(new.type), new.plain
    whole = {key: item for key, item in outputs.items() if key in inputs}
    for key, prefix in row.stored_without.items():
        whole[key] = prefix + whole[key].removeprefix(prefix)
    theirs = json.loads(json.dumps(whole))
    # A field that we ignore keeps its live value, whatever we declare.
    for path in new.ignore_changes:
        _drop(ours, path)
    for path in (*row.computed, *new.ignore_changes):
        if not _holders(ours, path):
            _drop(theirs, path)
    sides = (_as_provider_sees(dict(row.defaults) | side) for side in (theirs, ours))
    return [
        Mismatch(label(new.urn), ".".join(keys), was, now, _whole_value(keys, theirs))
        for keys, was, now, _ in _differing((), *sides)
    ]


def _whole_value(keys: Keys, theirs: Any) -> Setting:
    """Return the path up to the first list or parsed text, which a remedy replaces whole."""
    depth = 0
    while depth < len(keys) and isinstance(theirs, dict):
        theirs, depth = theirs.get(keys[depth]), depth + 1
    return Setting(keys[:depth], theirs)


def _drop(fields: Properties, path: str) -> None:
    for holder in _holders(fields, path):
        del holder[path.rpartition(".")[2]]


def _holders(fields: Any, path: str) -> list[Properties]:
    """Return the mappings that have the path's last key.

    A path goes through every item of a list.
    """
    if isinstance(fields, list):
        return [holder for item in fields for holder in _holders(item, path)]
    first, _, rest = path.partition(".")
    if not isinstance(fields, dict) or first not in fields:
        return []
    return _holders(fields[first], rest) if rest else [fields]


def _as_provider_sees(value: Any) -> Any:
    """Normalise a value as a Terraform provider does.

    To one, zero is unset, lists are mostly sets, and JSON has no layout.
    """
    if isinstance(value, str):
        parsed = _parsed("", value)
        return value if parsed is None else _as_provider_sees(parsed)
    if isinstance(value, list):
        items = [_as_provider_sees(item) for item in value]
        return sorted(items, key=lambda item: json.dumps(item, sort_keys=True))
    if isinstance(value, dict):
        return {key: seen for key, item in value.items() if (seen := _as_provider_sees(item))}
    return value


def _differing(keys: Keys, theirs: Any, ours: Any) -> Iterator[tuple[Keys, Any, Any, Setting]]:
    if keys == ("metadata", "annotations"):  # Each one counts by itself, also if it is the first.
        theirs, ours = ({} if side is ABSENT else side for side in (theirs, ours))
    if isinstance(theirs, list) and isinstance(ours, list):
        theirs, ours = dict(enumerate(theirs)), dict(enumerate(ours))
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in theirs | ours:
            yield from _differing((*keys, str(key)), theirs.get(key, ABSENT), ours.get(key, ABSENT))
    elif theirs != ours or isinstance(theirs, bool) != isinstance(ours, bool):
        remedy = Setting(keys, None if theirs is ABSENT else theirs)
        parsed = [_parsed(keys[-1], it) if isinstance(it, str) else None for it in (theirs, ours)]
        within = [] if None in parsed else list(_differing(keys, *parsed))
        # Equal data in other bytes still changes a checksum.
        yield from [(*each[:3], remedy) for each in within] or [(keys, theirs, ours, remedy)]


def _parsed(name: str, text: str) -> dict[str, Any] | list[Any] | None:
    with suppress(ValueError, YAMLError):
        data = YAML(typ="safe").load(text) if name.endswith(".yaml") else json.loads(text)
        if isinstance(data, dict | list):
            return data
    return None
