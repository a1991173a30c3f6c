"""An operator's overlay on one resource's inputs."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from repot.errors import RepotError

Overlay = Mapping[str, Any]
PatchPath = tuple[str, ...]
Merge = Callable[[Any, Any, PatchPath], Any]


class PatchError(RepotError):
    """An overlay does not fit what it goes over."""

    def __init__(self, path: PatchPath, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"`{'.'.join(self.path)}` in `patches` {self.cause}."


def is_position(key: object) -> bool:
    return bool(re.fullmatch(r"0|[1-9][0-9]{0,8}", str(key)))


def patched(value: Any, overlay: Any, path: PatchPath = (), within: Merge | None = None) -> Any:
    """Return a value with an overlay applied.

    Mappings merge, null removes, whole-number keys address a list, and the rest replaces.

    `path` is for errors. `within` merges the next level, for data that is not all plain.
    """
    if not isinstance(overlay, Mapping):
        return overlay
    entries = {str(key): item for key, item in overlay.items()}
    if isinstance(value, list | tuple):
        return _patched_list(list(value), entries, path, within or patched)
    if isinstance(value, Mapping):
        return _patched_mapping(dict(value), entries, path, within or patched)
    if entries and entries.keys() == set(map(str, range(len(entries)))):
        return _patched_list([], entries, path, within or patched)
    return _patched_mapping({}, entries, path, within or patched)


def patched_paths(overlay: Overlay) -> list[PatchPath]:
    """Return the leaves that it sets or removes. A whole list, or an empty mapping, is one leaf."""
    return [
        (str(key), *rest)
        for key, item in overlay.items()
        for rest in (patched_paths(item) if isinstance(item, Mapping) and item else [()])
    ]


def _patched_mapping(
    merged: dict[str, Any], overlay: Overlay, path: PatchPath, within: Merge
) -> dict[str, Any]:
    for key, item in overlay.items():
        if item is None:
            merged.pop(key, None)
        elif merged.get(key) is not None or not _only_removes(item):
            merged[key] = within(merged.get(key), item, (*path, key))
    return merged


def _patched_list(items: list[Any], overlay: Overlay, path: PatchPath, within: Merge) -> list[Any]:
    if not all(map(is_position, overlay)):
        raise PatchError(path, "is a list; give its items by position, from 0, or a whole list")
    for key in sorted(overlay, key=int):
        position, item = int(key), overlay[key]
        if position < len(items):
            items[position] = within(items[position], item, (*path, key))
        elif position == len(items) and not _only_removes(item):
            items.append(within(None, item, (*path, key)))
        else:
            raise PatchError(
                (*path, key), f"is not in its list, where position {len(items)} would add an item"
            )
    # Last, so that every position means what it did before the patch.
    removed = {int(key) for key, item in overlay.items() if item is None}
    return [item for position, item in enumerate(items) if position not in removed]


def _only_removes(overlay: Any) -> bool:
    if isinstance(overlay, Mapping) and overlay:
        return all(map(_only_removes, overlay.values()))
    return overlay is None
