"""What an update adds, changes and removes within a resource, with list items matched by name."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from repot.engine.differences import keys_of
from repot.model.properties import UNKNOWN, UNKNOWN_SHOWN_AS, is_secret

Kind = Literal["added", "changed", "removed"]
Keys = tuple[str | int, ...]

_LONGEST = 100
# A list's items are matched by the first of these that each of them has, with its own value.
_NAMES = ("name", "display_name", "mountPath", "key", "match")
_CHECKSUM = re.compile(r"[0-9a-f]{32}")
_ABSENT = object()


@dataclass(frozen=True)
class Detail:
    """One field or list item that a step adds, changes or removes."""

    kind: Kind
    field: str
    old: str | None = None  # As JSON, if it is short, single and not secret.
    new: str | None = None


def details(
    fields: Mapping[str, Kind], old: Any, new: Any, redact: Callable[[str], str]
) -> list[Detail]:
    """Return the details behind the fields that a provider reports.

    A provider goes by position, so one item that is put into a list changes all that follow it.
    """
    comparison, found = _Comparison(redact), []
    lists: dict[Keys, tuple[Any, Any]] = {}
    for field, kind in fields.items():
        try:
            keys = tuple(keys_of(field))
        except ValueError:
            found.append(Detail(kind, field))
            continue
        comparison.reported.append(keys)
        depth = next((at for at, key in enumerate(keys) if isinstance(key, int)), len(keys))
        sides = _at(old, keys[:depth]), _at(new, keys[:depth])
        if all(isinstance(side, list) for side in sides):
            lists[keys[:depth]] = sides
        elif any(map(is_secret, sides)):
            found.append(Detail(kind, field))
        else:
            found += [*comparison.of(field, keys, _at(old, keys), _at(new, keys))] or [
                Detail(kind, field)
            ]
    for keys, (before, after) in lists.items():
        field = _spelled_path(keys)
        found += [*comparison.of(field, keys, before, after)] or [Detail("changed", field)]
    return sorted(dict.fromkeys(found), key=lambda detail: detail.field)


class _Comparison:
    def __init__(self, redact: Callable[[str], str]) -> None:
        self._redact = redact
        self.reported: list[Keys] = []

    def of(self, field: str, keys: Keys, old: Any, new: Any) -> Iterator[Detail]:
        """Yield the details of one value. `keys` lead to it by position, as the provider goes."""
        old, new = (_ABSENT if side is None else side for side in (old, new))
        if old is _ABSENT and new is _ABSENT:
            return
        if old is _ABSENT:
            yield Detail("added", field, new=self._shown(new))
        elif new is _ABSENT:
            yield Detail("removed", field, old=self._shown(old))
        elif is_secret(old) or is_secret(new):  # Events hide both, so only the provider can tell.
            if any(it[: len(keys)] == keys[: len(it)] for it in self.reported):
                yield Detail("changed", field)
        elif isinstance(old, dict) and isinstance(new, dict):
            for key in {**old, **new}:
                inner = field + _spelled_path((key,), is_inner=True)
                yield from self.of(inner, (*keys, key), old.get(key), new.get(key))
        elif isinstance(old, list) and isinstance(new, list):
            yield from self._of_lists(field, keys, old, new)
        elif old != new:
            shown = self._shown(old), self._shown(new)
            yield Detail("changed", field, *(shown if all(shown) else ()))

    def _of_lists(self, field: str, keys: Keys, old: list[Any], new: list[Any]) -> Iterator[Detail]:
        if old and new and all(map(self._shown, (*old, *new))):
            yield from (
                Detail("removed", field, old=self._shown(it)) for it in old if it not in new
            )
            yield from (Detail("added", field, new=self._shown(it)) for it in new if it not in old)
            return
        before, after = self._by_name(old, new)
        for name in {**before, **after}:
            position = list(after).index(name) if name in after else list(before).index(name)
            inner = f"{field}[{name}]"
            yield from self.of(inner, (*keys, position), before.get(name), after.get(name))

    def _by_name(self, *lists: list[Any]) -> list[dict[Any, Any]]:
        for key in _NAMES:
            named = [
                {it[key]: it for it in items if isinstance(it, dict) and self._is_name(it.get(key))}
                for items in lists
            ]
            if list(map(len, named)) == list(map(len, lists)):
                return named
        return [dict(enumerate(items)) for items in lists]

    def _is_name(self, value: Any) -> bool:
        return isinstance(value, str) and value != UNKNOWN and self._shown(value) is not None

    def _shown(self, value: Any) -> str | None:
        if value == UNKNOWN:
            return UNKNOWN_SHOWN_AS
        if isinstance(value, str):
            is_short = len(value) <= _LONGEST and value.isprintable()
            if not is_short or _CHECKSUM.search(value) or self._redact(value) != value:
                return None
        is_single = isinstance(value, str | int | float)
        return json.dumps(value, ensure_ascii=False) if is_single else None


def _at(value: Any, keys: Keys) -> Any:
    for key in keys:
        if is_secret(value) or value == UNKNOWN:
            break
        try:
            value = value[key]
        except (LookupError, TypeError):
            return None
    return value


def _spelled_path(keys: Keys, is_inner: bool = False) -> str:
    text = "".join(
        f".{key}"
        if re.fullmatch(r"[\w/-]+", str(key))
        else f"[{json.dumps(key, ensure_ascii=False)}]"
        for key in keys
    )
    return text if is_inner else text.removeprefix(".")
