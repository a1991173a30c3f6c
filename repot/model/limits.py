"""A limit that a service puts on a value."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from repot.model.properties import Properties


@dataclass(frozen=True)
class Limit:
    """One rule for one declared value."""

    field: str  # What the value is, such as "name".
    value: Any
    rule: str  # It completes "must".
    allows: Callable[[Any], bool]
    is_certain: bool = True  # False if the service may know better than our copy of its rules.


def text_limits(
    field: str, value: Any, most: int | None, pattern: str | None = None, described: str = ""
) -> Iterator[Limit]:
    """Yield the limits on a text's length and form. `described` puts the pattern in words."""
    if not isinstance(value, str):
        return
    if most is not None:
        yield Limit(field, value, f"have at most {most} characters", lambda it: len(it) <= most)
    if pattern is not None:
        rule = f"be {described}" if described else f"match {pattern}"
        yield Limit(field, value, rule, lambda it: bool(re.fullmatch(pattern, it)))


def count_limit(field: str, entries: Sequence[Any] | Properties, most: int) -> Limit:
    """Return the limit on the number of entries in a list or mapping."""
    return Limit(field, entries, f"have at most {most} entries", lambda it: len(it) <= most)
