"""Fills in for values that only the operator's pipeline has, so that a dry run can go on."""

import copy
from collections.abc import Collection, Iterator
from typing import Any

from pydantic import ValidationError

from repot.config.base import untyped
from repot.config.error_messages import path_of
from repot.config.findings import Finding
from repot.config.keys import KeyPath, block_of, is_within, leaves
from repot.config.lint import has_placeholder, is_placeholder, may_hold_variable
from repot.config.overlay import missing_credentials, put, variable_for
from repot.config.root import parse_config
from repot.model.values import value_at

_ACCESS_KEYS = ("access_key_id", "secret_access_key")
# A key gets the first that it takes. Each is numbered, because some lists refuse a repeat.
_TEXTS = (
    "unfilled-{}",
    "unfilled-{}@example.com",
    "https://unfilled-{}.example.com",
    "unfilled-{}:latest",
    "subnet-unfilled{}",
    "sg-unfilled{}",
    "arn:aws:iam::000000000000:role/unfilled-{}",
    "arn:aws:iam::000000000000:policy/unfilled-{}",
    "arn:aws:kms:us-east-1:000000000000:key/unfilled-{}",
    "192.0.2.{}",
    "192.0.2.{}/32",
    "us-east-1",
)


def fill_in(data: dict[str, Any], supplied: Collection[KeyPath]) -> dict[KeyPath, str | None]:
    """Write placeholders into `data`. Return each key's, or None where the default serves."""
    written = {path: value for path, value in leaves(data) if path not in supplied}
    wrong = _wrong_keys(data)
    filled: dict[KeyPath, str | None] = {
        path: value
        for path, value in written.items()
        if is_placeholder(value) or (path in wrong and has_placeholder(value))
    }
    keys = [path for path in filled if not may_hold_variable(path)]
    keys += [put(data, parts, "") for parts, _ in missing_credentials(data)]
    keys += [put(data, key.split("."), "") for key in _missing_secrets(data)]
    left = dict(enumerate(keys, 1))
    for text in _TEXTS:
        for number, path in left.items():
            filled[path] = block_of(data, path)[path[-1]] = text.format(number)
        wrong = _wrong_keys(data) if left else set()
        left = {number: path for number, path in left.items() if path in wrong}
    for path in left.values():
        block_of(data, path)[path[-1]] = written.get(path)
        del filled[path]
    for path in left.values():
        if _fall_to_default(data, path):
            filled[path] = None
    return filled


def stand_in_warnings(filled: dict[KeyPath, str | None]) -> Iterator[Finding]:
    for path, text in filled.items():
        if not may_hold_variable(path):  # That one keeps its text, and has its own warning.
            used = "its default" if text is None else "a stand-in"
            message = f"has no value here, so {used} is used; write it, or set {variable_for(path)}"
            yield Finding(path, message, warning=True)


def _missing_secrets(data: dict[str, Any]) -> Iterator[str]:
    """Yield the secrets that other settings need, and that only NEBARI_SECRET__ can supply."""
    store = data.get("object_storage")
    needed = {
        "backup.password": value_at(data, "backup.schedule"),
        **dict.fromkeys(
            (f"external_container_reg.{key}" for key in _ACCESS_KEYS),
            untyped(value_at(data, "external_container_reg.enabled")) is True,
        ),
        **dict.fromkeys(
            (f"object_storage.{key}" for key in _ACCESS_KEYS),
            isinstance(store, dict) and store.get("type") in (None, "s3"),
        ),
    }
    yield from (key for key in needed if needed[key] and value_at(data, key) is None)


def _wrong_keys(data: dict[str, Any]) -> set[KeyPath]:
    try:
        parse_config(data)
    except ValidationError as error:
        return set(map(path_of, error.errors()))
    return set()


def _fall_to_default(data: dict[str, Any], path: KeyPath) -> bool:
    """Empty a key, or the list that it is an item of, unless that is required."""
    while isinstance(path[-1], int):
        path = path[:-1]
    trial = copy.deepcopy(data)
    block_of(trial, path)[path[-1]] = None
    if any(is_within(wrong, path) for wrong in _wrong_keys(trial)):
        return False
    block_of(data, path)[path[-1]] = None
    return True
