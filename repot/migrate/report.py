"""What an import found, as people and programs see it."""

from dataclasses import asdict, dataclass, field
from typing import Any

from repot.errors import RepotError
from repot.guard.plan import Step
from repot.model.plurals import counted


@dataclass(frozen=True)
class Adopted:
    """One of Nebari's resources, with the URN that it gets."""

    address: str  # As OpenTofu prints it.
    urn: str


@dataclass(frozen=True)
class Skipped:
    """One of Nebari's resources that no stack needs, with the reason."""

    address: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class ImportReport:
    """What an import found. It holds no secret."""

    adopted: tuple[Adopted, ...]
    skipped: tuple[Skipped, ...]
    unknown: tuple[str, ...]  # Addresses that are neither, and so stop the import.
    steps: tuple[Step, ...]  # What the first deploy will do.
    reasons: dict[str, str] = field(default_factory=dict)  # For each of those steps, by URN.
    held: tuple[str, ...] = ()  # Stacks that are recorded, and that no deploy applies.
    held_steps: tuple[Step, ...] = ()
    problems: tuple[str, ...] = ()  # Each stops the import.
    patches: dict[str, Any] = field(default_factory=dict)  # Entries that would keep what runs.
    missing_stages: tuple[str, ...] = ()  # Only an offline import does without any.
    to_commit: tuple[str, ...] = ()  # Relative to the config, as are the pipelines.
    pipelines: tuple[str, ...] = ()  # Those that run Nebari, and must be disabled.
    remains_open: tuple[str, ...] = ()  # The holes that the first deploy does not close.
    deployment: str = ""
    nebari_version: str = ""
    protected: tuple[str, ...] = ()  # What the adopted volumes, databases and clusters hold.
    interruptions: tuple[str, ...] = ()  # Whose work the first deploy interrupts.

    @property
    def blocked(self) -> bool:
        return bool(self.unknown or self.problems)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


class ImportBlockedError(RepotError):
    """An import cannot go on, and its `report` says why. Nothing was written."""

    def __init__(self, report: ImportReport) -> None:
        lines = ["The import cannot go on, and nothing was written."]
        lines += [f"  {problem}" for problem in report.problems]
        if report.unknown:
            lines.append(
                f"  Nebari's state has {counted(len(report.unknown), 'resource')} that this config "
                f"does not declare: {', '.join(report.unknown)}. To leave one running and "
                "unmanaged, add --leave-unmanaged ADDRESS. An address may hold * as a wildcard."
            )
        super().__init__("\n".join(lines))
        self.report = report
