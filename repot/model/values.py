"""Merges nested values, such as Helm's, and looks keys up in them."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

Values = Mapping[str, Any]


def merge_values(*layers: Values) -> dict[str, Any]:
    """Merge values by Helm's rule: mappings merge, and anything else replaces the earlier."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            under = merged.get(key)
            both = isinstance(under, Mapping) and isinstance(value, Mapping)
            merged[key] = merge_values(merged[key], value) if both else value
    return merged


def nested(path: str, value: Any) -> dict[str, Any]:
    """Return values that set just this dotted path."""
    return dict(reduce(lambda inner, key: {key: inner}, reversed(path.split(".")), value))


def value_at(values: Any, path: str) -> Any:
    """Return the value at a dotted path, or None if it is not set."""
    return item_at(values, *path.split("."))


def item_at(data: Any, *path: str | int) -> Any:
    """Return the value at a path of keys and list positions, or None if there is none."""
    for step in path:
        if isinstance(data, list):
            data = dict(enumerate(data))
        data = data.get(step) if isinstance(data, Mapping) else None
    return data
