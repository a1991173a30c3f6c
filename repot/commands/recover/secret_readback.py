"""Reads a generated secret from what uses it: where a marker lands, the real one is live."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

Reading = tuple[str, str]  # A marker, and what is in its place.


def marker_for(name: str, length: int = 32) -> str:
    """Return a marker of letters and digits, like the secret that it stands in for."""
    return "m" + hashlib.shake_256(name.encode()).hexdigest(length)[: length - 1]


def read_back(declared: Any, live: Any, markers: frozenset[str]) -> Iterator[Reading]:
    """Yield the live value at each place where the declared one has a marker.

    It follows keys, names, base64, JSON and YAML, so the two may differ in other places.
    """
    if isinstance(declared, dict) and isinstance(live, dict):
        yield from _from_mapping(declared, live, markers)
    elif isinstance(declared, list) and isinstance(live, list):
        yield from _from_mapping(_keyed(declared), _keyed(live), markers)
    elif isinstance(declared, str) and isinstance(live, str) and live:
        yield from _from_text(declared, live, markers)


def _keyed(items: list[Any]) -> dict[Any, Any]:
    """Return a list's items by name where they have one, as variables and containers do."""
    return {
        str(item["name"]) if isinstance(item, dict) and "name" in item else position: item
        for position, item in enumerate(items)
    }


def _from_mapping(
    declared: Mapping[Any, Any], live: Mapping[Any, Any], markers: frozenset[str]
) -> Iterator[Reading]:
    for key, value in declared.items():
        if key in live:
            yield from read_back(value, live[key], markers)
        elif list(declared.values()).count(value) == 1:  # The key itself may be the secret.
            others = [each for each in live if each not in declared and live[each] == value]
            if len(others) == 1:
                yield from read_back(key, others[0], markers)


def _from_text(declared: str, live: str, markers: frozenset[str]) -> Iterator[Reading]:
    if declared in markers:
        yield declared, live
    elif any(each in declared or _encoded(each) in declared for each in markers) and (
        _decoded(declared) not in markers
    ):
        ours, theirs = _parsed(declared), _parsed(live)
        found = list(read_back(ours, theirs, markers)) if isinstance(ours, dict | list) else []
        yield from found or _from_surroundings(declared, live, markers)
    elif (ours := _decoded(declared)) and (theirs := _decoded(live)):
        yield from _from_text(ours, theirs, markers)


def _from_surroundings(declared: str, live: str, markers: frozenset[str]) -> Iterator[Reading]:
    """Read a secret out of a URL or a script, by what comes before it on its line."""
    spellings = {form: each for each in markers for form in (each, _encoded(each))}
    for line in declared.splitlines():
        if not (parts := re.split(f"({'|'.join(map(re.escape, spellings))})", line))[1:]:
            continue
        pattern = "".join(
            f"([A-Za-z0-9+/=]{{{len(part)}}})" if part in spellings else re.escape(part)
            for part in parts[:-1]
        )
        matches = {match.groups() for match in re.finditer(f"^{pattern}", live, re.MULTILINE)}
        if len(matches) == 1:
            for form, text in zip(parts[1::2], matches.pop(), strict=True):
                yield from _from_text(form, text, markers)


def _encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _decoded(text: str) -> str | None:
    with suppress(ValueError):
        return base64.b64decode(text, validate=True).decode()
    return None


def _parsed(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    with suppress(YAMLError):
        return YAML(typ="base").load(text)  # Every leaf stays text, even one of digits alone.
    return None
