"""Says what pydantic found in an operator's words, and without repeating a value."""

import re
from typing import Any, get_args

from pydantic_core import ErrorDetails

from repot.config.findings import Finding
from repot.config.keys import KeyPath, section_of, type_at
from repot.config.lint import has_placeholder, unfilled
from repot.config.plugins import NEBARI_PLUGIN_KEYS
from repot.config.problems import HintedError, nearest
from repot.config.release import VERSION_ADVICE
from repot.config.root import Config

_BLOCK = "must be a block of `key: value` lines, indented beneath it"
# By the start of pydantic's name for the error.
_MESSAGES = {
    "missing": "is required; add it",
    "bool_": "must be true or false",
    "int_": "must be a whole number",
    "float_": "must be a number, such as 1.5",
    "finite_number": "must be a number, such as 1.5",
    "string_type": "must be text; put it in quotes if it starts with [ or {{, or holds `: `",
    "list_type": "must be a list, with `- ` before each item",
    "dict_type": _BLOCK,
    "model_": _BLOCK,
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be below {lt}",
    "too_short": "must have at least {min_length} items",
}


def path_of(error: ErrorDetails) -> KeyPath:
    return tuple(part for part in error["loc"] if part != "[key]")


def explain(error: ErrorDetails) -> Finding:
    path = path_of(error)
    context = error.get("ctx", {})
    cause = context.get("error")
    if error["type"] == "extra_forbidden":
        return Finding(path, _unknown_key(path))
    if error["type"] == "missing" and path == ("nebari_version",):
        return Finding(path, f"is required; {VERSION_ADVICE}")
    if has_placeholder(error["input"]):
        return Finding(path, unfilled(path))
    if error["type"] == "literal_error":
        return Finding(path, _wrong_choice(path, error["input"]))
    if isinstance(cause, HintedError):
        return Finding(path, str(cause), hint=cause.hint)
    if cause:
        return Finding(path, f"this name {cause}" if "[key]" in error["loc"] else str(cause))
    if error["input"] is None and error["type"] != "missing":
        return Finding(path, "is empty; give it a value, or remove it")
    for start, message in _MESSAGES.items():
        if error["type"].startswith(start):
            return Finding(path, message.format(**context))
    return Finding(path, error["msg"])


def _wrong_choice(path: KeyPath, typed: Any) -> str:
    choices = get_args(type_at(Config, path))
    if len(choices) == 1:
        return f"must be {choices[0]}, or be left out"
    meant = nearest(typed, choices) if isinstance(typed, str) else None
    return f"must be one of {', '.join(choices)}" + (f"; did you mean {meant}?" if meant else "")


def _keys_at(path: KeyPath) -> list[str]:
    section = section_of(type_at(Config, path))
    return section.known_keys() if section else []


def _unknown_key(path: KeyPath) -> str:
    key, parent = str(path[-1]), path[:-1]
    known = _keys_at(parent)
    if not re.fullmatch(r"[\w.-]+", key):
        advice = "a key needs a colon and a space after it, and holds no other punctuation"
    elif not parent and key in NEBARI_PLUGIN_KEYS:
        return (
            "belongs to a Nebari plugin, which repot cannot run; to leave what it deployed "
            f"running, add `unmanaged_plugins: [{key}]`, or install a repot plugin for this key"
        )
    elif inner := [name for name in known if key in _keys_at((*parent, name))][:3]:
        advice = f"indent it under {' or '.join(inner)}"
    elif parent and key in _keys_at(parent[:-1]):
        advice = "it belongs one level up, so indent it less"
    elif meant := nearest(key, known):
        advice = f"did you mean {meant}?"
    elif parent:
        advice = f"remove it, or use one of {', '.join(known)}"
    else:
        advice = "remove it or, if it is a Nebari plugin's, list it in unmanaged_plugins"
    return f"is not a known key; {advice}"
