"""Makes a backup, and lists them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from repot.clients.kubernetes.jobs import JobFailedError
from repot.commands.backup.last_backup import note_backup
from repot.commands.backup.repository import ID_FORMAT, DataBackup, Repository
from repot.commands.plan.selection import as_names
from repot.config.backup import left_out, parts_of
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment.deployment import Deployment
from repot.deployment.open import open_deployed
from repot.engine.events import OnEvent
from repot.errors import RepotError
from repot.model.jobs.backup import CONDA_STORE, PARTS, backup_job
from repot.model.jobs.pods import JobSite, Manifest


def backup(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    only: Collection[str] = (),
    repository: str | None = None,
    pass_env: Collection[str] = (),
    on_event: OnEvent | None = None,
) -> DataBackup:
    """Back up the parts in `only`, or all, while the platform runs. Make the repository if needed.

    `pass_env` names variables of this process that restic needs, such as a bucket's keys.
    """
    deployment = open_deployed(config, on_event)
    opened = Repository(deployment, repository, pass_env)
    return make_backup(deployment, opened, chosen_parts(deployment, only), "request")


def list_backups(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    repository: str | None = None,
    pass_env: Collection[str] = (),
    on_event: OnEvent | None = None,
) -> list[DataBackup]:
    """Return all that the repository has, of any deployment, the oldest first."""
    return Repository(open_deployed(config, on_event), repository, pass_env).backups()


def chosen_parts(deployment: Deployment, only: Collection[str]) -> list[str]:
    named, moved = as_names(only), left_out(deployment.config)
    if unknown := sorted(named - set(PARTS)):
        raise RepotError(f"There is no part {unknown[0]!r}. Choose from: {', '.join(PARTS)}.")
    if CONDA_STORE in named and not deployment.config.conda_store.is_enabled:
        raise RepotError(f"There is no part {CONDA_STORE}, since `conda_store.enabled` is false.")
    for part, key in moved.items():
        message = f"The part {part} is left out, since `{key}` has moved its database."
        if part in named:
            raise RepotError(message)
        if not (named or deployment.config.backup):  # The config's own warning says it too.
            deployment.say("warning", None, message)
    return [part for part in parts_of(deployment.config) if part in (named or PARTS)]


def make_backup(
    deployment: Deployment, opened: Repository, parts: Sequence[str], reason: str
) -> DataBackup:
    """Back up these parts. One part's failure does not keep the others from being saved."""
    started = datetime.now(UTC)
    run, failures = started.strftime(ID_FORMAT), {}

    def job(part: str, site: JobSite, secrets: str) -> Manifest:
        settings = {"RUN": run, "REASON": reason, "MAKES_REPOSITORY": "yes"}
        return backup_job(replace(site, parts=parts), part, secrets, settings)

    opened.jobs.require_none_running("repot-backup")
    for part in parts:
        deployment.say("notice", None, f"Backing up {part}.")
        try:
            opened.run(f"repot-backup-{part}", partial(job, part))
        except JobFailedError as error:
            failures[part] = str(error)
    if failures:
        heading = f"The backup {run} is not whole: it lacks {', '.join(failures)}."
        raise RepotError("\n".join([heading, *failures.values()]))
    made = next(it for it in opened.backups() if (it.id, it.origin) == (run, opened.origin))
    if list(parts) == list(opened.site.parts):
        note_backup(deployment, made.origin, started)
    return made
