"""The inputs that a provider cannot change in place, for plans that are made without it."""

from collections import ChainMap
from typing import Any

from repot.model.clouds.registry import PACKAGES
from repot.model.properties import Properties, reveal

_REPLACED_BY = ChainMap(*(dict(package.replaced_by) for package in PACKAGES))


def replacing_paths(type_: str) -> tuple[str, ...]:
    """Return the paths of the inputs whose change replaces a resource of this type."""
    return _REPLACED_BY.get(type_, ())


def replacing_fields(type_: str, before: Properties, after: Properties) -> list[str]:
    """Return the replacing paths of a type at which two inputs differ.

    An unknown value counts as different.
    """
    was, now = reveal(before), reveal(after)
    return [
        path
        for path in replacing_paths(type_)
        if _at(was, path.split(".")) != _at(now, path.split("."))
    ]


def is_replacing(type_: str, path: str, before: Any, after: Any) -> bool:
    """Return whether one difference replaces a resource.

    Its dotted path may hold positions in lists.
    """
    for key in reversed([each for each in path.split(".") if not each.isdigit()]):
        before, after = {key: before}, {key: after}
    return bool(path and replacing_fields(type_, before, after))


def _at(value: Any, path: list[str]) -> Any:
    """Return the value at a path.

    What is absent or empty gives None, since providers do not tell those apart.
    """
    if isinstance(value, list):
        items = [_at(item, path) for item in value]
        return items if any(item is not None for item in items) else None
    if not isinstance(value, dict):
        return None if value == "" else value
    if path:
        return _at(value.get(path[0]), path[1:])
    items_by_key = {key: _at(item, []) for key, item in value.items()}
    return {key: item for key, item in items_by_key.items() if item is not None} or None
