"""What Pulumi's policy packs say of a preview."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pulumi import automation as auto

from repot.config.path import ConfigPath
from repot.errors import RepotError

_COLOUR = re.compile(r"<\{%.*?%\}>|\x1b\[[0-9;]*m")


@dataclass(frozen=True)
class Violation:
    """One policy's objection to one resource, or to a whole stack."""

    policy: str  # As pack/name.
    urn: str
    message: str
    is_mandatory: bool


class PolicyError(RepotError):
    """A preview broke mandatory policies."""

    def __init__(self, violations: Sequence[Violation]) -> None:
        super().__init__("\n".join(f"{each.policy}: {each.message}" for each in violations))
        self.violations = violations


def pack_folders(given: Iterable[ConfigPath] | ConfigPath) -> list[str]:
    """Return the absolute paths of policy packs, or raise for one that is none."""
    folders = [given] if not isinstance(given, Iterable) or isinstance(given, str) else given
    found = [Path(each).absolute() for each in folders]
    for folder in found:
        if not (folder / "PulumiPolicy.yaml").is_file():
            raise RepotError(f"{folder} is no policy pack, since it has no PulumiPolicy.yaml.")
    return list(map(str, found))


def violation_in(event: auto.EngineEvent) -> Violation | None:
    if (said := event.policy_event) is None:
        return None
    return Violation(
        policy=f"{said.policy_pack_name}/{said.policy_name}",
        urn=said.resource_urn or "",
        message=" ".join(without_colour(said.message).split()),
        is_mandatory=said.enforcement_level not in ("advisory", "warning"),
    )


def without_colour(message: str) -> str:
    return _COLOUR.sub("", message).strip()
