"""Chooses the backup that a restore takes."""

from collections.abc import Callable, Sequence

from repot.commands.backup.repository import DataBackup
from repot.errors import RefusedError, RepotError
from repot.model.jobs.backup import HOME

_LISTS = "`repot backup --list` shows them."


def choose_backup(
    backups: Sequence[DataBackup],
    wanted: str | None,
    parts: Sequence[str],
    release: str,
    warn: Callable[[str], None],
) -> DataBackup:
    """Return the one of that ID, or else the newest that has all these parts.

    It must be unambiguous.
    """
    if wanted is None:
        # What a restore has replaced is never what its repetition is meant to bring back.
        found = [each for each in backups if each.reason != "restore"]
    else:
        found = [each for each in backups if wanted in (each.id, f"{each.id}-{each.origin}")]
    if not found:
        raise RepotError(
            f"There is no backup {wanted}. {_LISTS}" if wanted else "There is no backup."
        )
    if len({each.origin for each in found}) > 1:
        raise RefusedError(
            "The repository has backups of several deployments, and the newest may be of an "
            f"empty one. Name one, as ID or ID-ORIGIN. {_LISTS}"
        )
    whole = [each for each in found if set(parts) <= each.snapshots.keys()]
    if not whole:
        lacking = ", ".join(each for each in parts if each not in found[-1].snapshots)
        raise RefusedError(
            f"The backup {found[-1].id} is not whole: it lacks {lacking}. Nothing was restored. "
            "Name another, or the parts that it has with --only."
        )
    chosen = whole[-1]
    if chosen is not found[-1]:
        warn(f"The newest backup, {found[-1].id}, is not whole. {chosen.id} is taken instead.")
    if chosen.release != release and list(parts) != [HOME]:
        raise RefusedError(
            f"The backup {chosen.id} is of release {chosen.release}, and this deployment runs "
            f"{release}. Restore it into one of its own release, or add --only home."
        )
    return chosen
