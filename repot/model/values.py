"""Helm values."""

from collections.abc import Mapping
from typing import Any

Values = Mapping[str, Any]


def merge_values(*layers: Values) -> dict[str, Any]:
    """Helm's rule: mappings merge, and anything else replaces what lies under it."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            under = merged.get(key)
            both = isinstance(under, Mapping) and isinstance(value, Mapping)
            merged[key] = merge_values(merged[key], value) if both else value
    return merged
