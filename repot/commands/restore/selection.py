"""Chooses the backup that a restore takes."""

from collections.abc import Callable, Sequence

from repot.commands.backup.repository import DataBackup
from repot.errors import RefusedError, RepotError
from repot.model.jobs.backup import HOME, KEYCLOAK, release_of_part
from repot.model.releases import RELEASES

_LISTS = "`repot backup --list` shows them."


def choose_backup(
    backups: Sequence[DataBackup],
    wanted: str | None,
    parts: Sequence[str],
    release: str,
    warn: Callable[[str], None],
) -> DataBackup:
    """Return the one of that ID, or else the newest that has all these parts.

    It must be unambiguous. `release` is the deployment's `release_tag`.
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
    _require_readable(chosen, parts, release)
    return chosen


def _require_readable(backup: DataBackup, parts: Sequence[str], release: str) -> None:
    """Refuse a database that the deployment's software cannot take over."""
    order = list(RELEASES)
    later, unmigrated = [], []
    for part in (each for each in parts if each != HOME):
        written, running = release_of_part(backup.release, part), release_of_part(release, part)
        if written not in order or order.index(written) > order.index(running):
            later.append(part)
        elif part == KEYCLOAK and _keycloak(written) != _keycloak(running):
            unmigrated.append(part)
    if not (unfit := later + unmigrated):
        return
    way = (
        "Restore it into a deployment of that release or a later one, or upgrade this one first."
        if later
        else f"Deploy release {backup.release}, restore it there, and then run `repot upgrade`."
    )
    rest = " ".join(f"--only {part}" for part in parts if part not in unfit)
    raise RefusedError(
        f"The backup {backup.id} is of release {backup.release}, and this deployment runs "
        f"{release}, which cannot read its {', '.join(unfit)}. Nothing was restored. {way}"
        + (f" To restore the rest here, give: {rest}" if rest else "")
    )


def _keycloak(release: str) -> int:
    return RELEASES[release].keycloak_major
