"""Helm values."""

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
    for key in path.split("."):
        values = values.get(key) if isinstance(values, Mapping) else None
    return values
