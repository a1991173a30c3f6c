"""Finds where a resource keeps its data, so that an update which points it elsewhere is refused.

The old data would stay where it is, but the service would start empty, and drift away from it.
"""

import base64
import binascii
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from repot.config.limits import line_past_limits
from repot.model.properties import UNKNOWN, Properties
from repot.model.values import value_at
from repot.redaction import MASK, mask_credentials

Path = tuple[str, ...]

# These are matched against a setting's path, spelled as words in lower case.
_DATABASE = r"(db|database|postgres|postgresql|pg|mysql|jdbc)( url| connection)?"
_ADDRESS = re.compile(
    rf"\b({_DATABASE} (url|uri|dsn|host|hostname|addr|address|name|database|db|schema|vendor)"
    r"|bucket( name| names \w+)?|(s3|s3 storage)( internal)? endpoint|database)$"
)
# PostgreSQL takes its password only when it first starts, so a new one would lock its users out.
_FIRST_PASSWORD = re.compile(r"\bpostgresql( values)?( auth)?( postgres)? password$")
_ASSIGNMENT = re.compile(r"^\s*(c\.[\w.]+)\s*=\s*(.+?)\s*$", re.MULTILINE)


def redirections(before: Properties, after: Properties) -> Iterator[str]:
    """Yield a phrase for each way in which the new inputs abandon what the old ones stored."""
    old, new = dict(_settings(before)), dict(_settings(after))
    unknown = [path for path, value in new.items() if value == UNKNOWN]
    for path in sorted(old.keys() | new.keys()):
        if old.get(path) == new.get(path) or any(path[: len(it)] == it for it in unknown):
            continue
        name = ".".join(path[-3:])
        if _ADDRESS.search(_words(path)):
            yield f"{name} would lead to another database or bucket"
        elif _FIRST_PASSWORD.search(_words(path)):
            yield f"{name} would change, but the database keeps the password that it was made with"
    yield from _unmounted(before, after)
    policy = "spec.persistentVolumeReclaimPolicy"
    if value_at(before, policy) == "Retain" and value_at(after, policy) not in ("Retain", None):
        yield "its files would be erased once its claim goes"


def _settings(inputs: Properties) -> Iterator[tuple[Path, Any]]:
    if "chart" in inputs:
        yield from _leaves(inputs.get("values"), (inputs["chart"].rpartition("/")[2], "values"))
    elif inputs.get("kind") == "Secret":
        yield from _leaves(inputs.get("stringData"), ())
        yield from _leaves(_decoded(inputs.get("data")), ())
    else:
        yield from _leaves(_pod(inputs).get("containers"), ())


def _leaves(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """Yield each single value with its path, also from within JSON, variables and Python."""
    if isinstance(value, dict) and value.keys() == {"name", "value"}:
        yield from _leaves(value["value"], path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, str(key)))
    elif isinstance(value, list):
        for position, item in enumerate(value):
            name = item.get("name", position) if isinstance(item, dict) else position
            yield from _leaves(item, (*path, str(name)))
    elif isinstance(value, str) and (inner := _embedded(value, path)):
        yield from _leaves(inner, path)
    elif value not in (None, ""):
        # A new password in an address leads to the same place.
        yield path, mask_credentials(value).replace(MASK, "") if isinstance(value, str) else value


def _embedded(text: str, path: Path) -> Any:
    with suppress(ValueError, RecursionError, yaml.YAMLError):
        if text.startswith("{"):
            return json.loads(text)
        if path[-1:] == ("extraEnv",):
            # Keycloak's chart takes a template, whose braces would not be YAML.
            plain = re.sub(r"\{\{|\}\}", "", text)
            return None if line_past_limits(plain) else yaml.load(plain, yaml.CBaseLoader)
    return dict(_ASSIGNMENT.findall(text))


def _decoded(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    texts = {}
    for key, value in data.items():
        try:
            texts[key] = base64.b64decode(value, validate=True).decode(errors="replace")
        except (binascii.Error, TypeError):
            texts[key] = UNKNOWN
    return texts


def _words(path: Path) -> str:
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", " ".join(path))
    return " ".join(re.findall(r"[a-z0-9]+", spaced.lower()))


def _unmounted(before: Properties, after: Properties) -> Iterator[str]:
    old, new = _mounts(before), _mounts(after)
    in_use = {source[0] for source in new.values() if source}
    if UNKNOWN in in_use:
        return
    for place, source in old.items():
        if source and (source[0] not in in_use or new.get(place, source) != source):
            yield f"{place[1]} would no longer show what is on the claim {source[0]}"


def _mounts(inputs: Properties) -> dict[tuple[str, str], tuple[str, str] | None]:
    """Return the claim and folder behind each container's mount, or None if it is no claim."""
    pod = _pod(inputs)
    claims = {
        it["name"]: value_at(it, "persistentVolumeClaim.claimName") for it in _list(pod, "volumes")
    }
    found: dict[tuple[str, str], tuple[str, str] | None] = {}
    for container in _list(pod, "containers"):
        for mount in _list(container, "volumeMounts"):
            claim = claims.get(mount["name"])
            source = (claim, mount.get("subPath") or "") if claim else None
            found[container["name"], mount["mountPath"]] = source
    return found


def _pod(inputs: Properties) -> Properties:
    pod = value_at(inputs, "spec.template.spec")
    return pod if isinstance(pod, dict) else {}


def _list(block: Properties, key: str) -> list[Properties]:
    items = block.get(key)
    return (
        [it for it in items if isinstance(it, dict) and "name" in it]
        if isinstance(items, list)
        else []
    )
