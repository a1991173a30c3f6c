"""What can be wrong with a config, as callers see it."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from repot.errors import RepotError


@dataclass(frozen=True)
class Problem:
    """An error or a warning about one key of a config."""

    key: str  # Dotted, with list positions as numbers. Empty for the file as a whole.
    line: int | None
    message: str
    file: str | None = None  # The base that has the line, if it is not in the config's own file.

    def __str__(self) -> str:
        line = f"line {self.line}" if self.line else ""
        return ": ".join(part for part in (self.file, line, self.key, self.message) if part)


@dataclass(frozen=True)
class Report:
    """All errors and warnings of a config."""

    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)


class ConfigError(RepotError):
    """The config cannot be deployed. `problems` has every reason."""

    def __init__(self, path: Path, problems: list[Problem]) -> None:
        super().__init__(path, problems)
        self.path = path
        self.problems = problems

    def __str__(self) -> str:
        return "\n  ".join([f"{self.path} cannot be used:", *map(str, self.problems)])


class HintedError(ValueError):
    """A validator's error whose hint quotes the value, and so is withheld for a secret."""

    def __init__(self, message: str, *, hint: str) -> None:
        super().__init__(message)
        self.hint = hint


def nearest(typed: str, known: Iterable[str]) -> str | None:
    """Return the known word that `typed` was probably meant to be."""
    by_lower_case = {word.lower(): word for word in known}
    matches = difflib.get_close_matches(typed.lower()[:100], by_lower_case, n=1, cutoff=0.75)
    return by_lower_case[matches[0]] if matches else None
