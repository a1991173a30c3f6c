"""The old and new value of each field that a step changes, where they are safe to show."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from repot.model.properties import UNKNOWN, UNKNOWN_SHOWN_AS, is_secret

Op = Literal["create", "update", "replace", "delete"]
_LONGEST = 100
# As in `spec.ports[0].name` or `data["config.yaml"]`.
_PART = re.compile(r'\[(\d+|"(?:[^"\\]|\\.)*")\]|([^.\[]+)')
_ABSENT, _HIDDEN = object(), object()


@dataclass(frozen=True)
class Difference:
    """The old and the new value of one field."""

    field: str
    old: str | None  # As JSON, or None if the field is not set.
    new: str | None


def differences(
    fields: Iterable[str], old: Any, new: Any, redact: Callable[[str], str]
) -> Iterator[Difference]:
    """Yield the differences in short, single values. A secret on either side hides both."""
    for field in fields:
        sides = _value_at(old, field), _value_at(new, field)
        if sides[0] != sides[1] and all(map(_is_shown, sides)):
            texts = [each for each in sides if isinstance(each, str)]
            if all(redact(each) == each for each in texts):
                yield Difference(field, *map(_spelled, sides))


def keys_of(field: str) -> list[str | int]:
    """Return the keys and positions in the path of a field, or raise `ValueError`."""
    return [bare or json.loads(quoted, strict=False) for quoted, bare in _PART.findall(field)]


def _value_at(value: Any, field: str) -> Any:
    for quoted, bare in _PART.findall(field):
        if is_secret(value) or value == UNKNOWN:
            break
        try:
            value = value[bare or json.loads(quoted, strict=False)]
        except (LookupError, TypeError):
            return _ABSENT
        except ValueError:
            return _HIDDEN
    return _HIDDEN if is_secret(value) else value


def _is_shown(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) <= _LONGEST and value.isprintable()
    return value is _ABSENT or value is None or isinstance(value, int | float)


def _spelled(value: Any) -> str | None:
    if value is _ABSENT or value is None:
        return None
    return UNKNOWN_SHOWN_AS if value == UNKNOWN else json.dumps(value, ensure_ascii=False)
