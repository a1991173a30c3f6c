"""Reads the attributes of Nebari's resources, any of which may be missing or damaged."""

import re
from collections.abc import Sequence
from typing import Any, TypeVar

from repot.errors import RepotError
from repot.tfstate.resources import LegacyResource, LegacyState

T = TypeVar("T")

# Not a plugin's, which may have roles or a network of its own.
_STAGES = ("", "02-infrastructure", "03-kubernetes-initialize")


def of_type(legacy: Sequence[LegacyResource], type_: str) -> list[LegacyResource]:
    return [old for old in legacy if old.managed and old.type == type_ and old.stage in _STAGES]


def read(old: LegacyResource, path: str, kind: type[T]) -> T:
    """Return the attribute, or an empty one if it is unset. A block counts as its first item."""
    value: Any = old.attributes
    for key in path.split("."):
        block = value[0] if isinstance(value, list) and value else value
        if block and not isinstance(block, dict):
            raise damaged(old, path)
        value = block.get(key) if block else None
    if value is not None and not isinstance(value, kind):
        raise damaged(old, path)
    return kind() if value is None else value


def items(old: LegacyResource, path: str, kind: type[T]) -> list[T]:
    found = read(old, path, list)
    if not all(isinstance(item, kind) for item in found):
        raise damaged(old, path)
    return found


def damaged(old: LegacyResource, path: str) -> RepotError:
    return RepotError(
        f"In Nebari's state, `{path}` of {old.full_address or old.address} is damaged. "
        "Restore an earlier version of that state."
    )


def word(value: Any) -> str | None:
    """Return the value, if it is a name or a version, and so fit to quote."""
    return value if isinstance(value, str) and re.fullmatch(r"[\w.+-]{1,64}", value) else None


def texts(state: LegacyState, resource_type: str, attribute: str) -> set[str]:
    values = [
        each.attributes.get(attribute) for each in state.resources if each.type == resource_type
    ]
    return {value for value in values if value and isinstance(value, str)}
