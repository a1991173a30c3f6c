"""The values that a Helm upgrade will get, as far as a plan can tell."""

import secrets
from typing import Any

from repot.model.properties import UNKNOWN, Properties, leaves
from repot.model.values import merge_values

# With one of these, the chart and its values no longer tell what the manifest is.
_OPAQUE = ("postrender", "valueYamlFiles")


class UnforeseeableError(Exception):
    """Says why, and holds no value."""


def as_upgraded(inputs: Properties, live_values: Properties) -> Properties:
    """A release's inputs, with the values as the provider and Helm will work them out."""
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
    """Unknown text, such as a new password, is taken to be unlike any that there has been.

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
