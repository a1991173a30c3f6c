"""Compares what repot declares with what Nebari set, in both directions.

A preview compares only the fields that we declare. The others would go at the next update.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from repot.engine.declaration import Registration
from repot.migrate import manifests, releases
from repot.migrate.bridged import row_for
from repot.migrate.matching import LegacyAnswers
from repot.migrate.shapes import convert, input_names
from repot.migrate.state import LegacyResource
from repot.model.properties import Properties, short_type

ABSENT = "(absent)"


@dataclass(frozen=True)
class Mismatch:
    # Our short type and logical name, as in Deployment/traefik, or else Nebari's address.
    resource: str
    path: str  # Dotted, also into JSON and YAML text. Empty if one side lacks the resource.
    theirs: Any = field(repr=False)  # Either value may be a secret.
    ours: Any = field(repr=False)


def compare(declared: Iterable[Registration], legacy: LegacyAnswers) -> list[Mismatch]:
    found, matched = [], set()
    for new in declared:
        if not new.custom or new.is_provider:
            continue
        label = f"{short_type(new.type)}/{new.name}"
        old = legacy.match(new)
        if old is None or id(old) in matched:
            found.append(Mismatch(label, "", ABSENT, new.plain))
            continue
        matched.add(id(old))
        theirs, ours = _comparable(old, new)
        found += [Mismatch(label, *each) for each in _differing("", theirs, ours)]
    only_theirs = [old for old in legacy.managed if id(old) not in matched]
    return found + [Mismatch(old.address, "", old.attributes, ABSENT) for old in only_theirs]


def _comparable(old: LegacyResource, new: Registration) -> tuple[Properties, Properties]:
    if new.type == releases.RELEASE:
        return releases.comparable(old, new.plain)
    if new.type.startswith("kubernetes:"):
        return manifests.comparable(old, new.type, new.plain)
    row, inputs, ours = row_for(new.type), input_names(new.type), new.plain
    theirs = {key: item for key, item in convert(old.attributes, new.type).items() if key in inputs}
    for key, prefix in row.stored_without.items():
        theirs[key] = prefix + theirs[key].removeprefix(prefix)
    # A field that we ignore keeps its live value, so it need not be declared.
    for path in (*row.computed, *new.ignore_changes):
        if _holder(ours, path) is None and (holder := _holder(theirs, path)):
            del holder[path.rpartition(".")[2]]
    return _as_provider_sees(dict(row.defaults) | theirs), _as_provider_sees(
        dict(row.defaults) | ours
    )


def _holder(fields: Properties, path: str) -> Properties | None:
    """The mapping that has the path's last key, if there is one."""
    *parents, last = path.split(".")
    for key in parents:
        fields = fields.get(key) or {}
    return fields if last in fields else None


def _as_provider_sees(value: Any) -> Any:
    """To a Terraform provider, zero is unset, lists are mostly sets, and JSON has no layout."""
    if isinstance(value, str):
        parsed = _parsed("", value)
        return value if parsed is None else _as_provider_sees(parsed)
    if isinstance(value, list):
        items = [_as_provider_sees(item) for item in value]
        return sorted(items, key=lambda item: json.dumps(item, sort_keys=True))
    if isinstance(value, dict):
        return {key: seen for key, item in value.items() if (seen := _as_provider_sees(item))}
    return value


def _differing(path: str, theirs: Any, ours: Any) -> Iterator[tuple[str, Any, Any]]:
    if path == "metadata.annotations":  # Each one counts by itself, also if it is the first.
        theirs, ours = ({} if side is ABSENT else side for side in (theirs, ours))
    if isinstance(theirs, list) and isinstance(ours, list):
        theirs, ours = dict(enumerate(theirs)), dict(enumerate(ours))
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in theirs | ours:
            inner = f"{path}.{key}".removeprefix(".")
            yield from _differing(inner, theirs.get(key, ABSENT), ours.get(key, ABSENT))
    elif theirs != ours or isinstance(theirs, bool) != isinstance(ours, bool):
        parsed = [_parsed(path, side) if isinstance(side, str) else None for side in (theirs, ours)]
        within = [] if None in parsed else list(_differing(path, *parsed))
        # Equal data in other bytes still changes a checksum.
        yield from within or [(path, theirs, ours)]


def _parsed(path: str, text: str) -> dict[str, Any] | list[Any] | None:
    with suppress(ValueError, YAMLError):
        data = YAML(typ="safe").load(text) if path.endswith(".yaml") else json.loads(text)
        if isinstance(data, dict | list):
            return data
    return None
