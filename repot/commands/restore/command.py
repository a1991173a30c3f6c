"""Brings a backup back, into the deployment that it was made of or into a new one."""

import json
import re
import secrets
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from repot.clients.kubernetes.jobs import JobFailedError
from repot.commands.backup.command import chosen_parts, make_backup
from repot.commands.backup.repository import DataBackup, Repository
from repot.commands.check.checks import check, skipped_checks
from repot.commands.deploy.command import deploy
from repot.commands.import_ import cutover
from repot.commands.restore.realm import relink_realm
from repot.commands.restore.selection import choose_backup
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment import generated_secrets
from repot.deployment.data_jobs import pauses_of
from repot.deployment.deployment import Deployment
from repot.deployment.open import open_deployed
from repot.engine.events import OnEvent
from repot.errors import DeclinedError, RefusedError, RepotError
from repot.guard.plan import Confirm
from repot.model.conda_store import SERVER, WORKER
from repot.model.generated import BOT_SECRET, can_rotate
from repot.model.jobs import backup as jobs
from repot.model.jobs.backup import CONDA_STORE, HOME, HUB, KEYCLOAK
from repot.model.jobs.pods import JobSite, Manifest
from repot.model.keycloak import ROOT_SECRET

_FOLDER_NAME = re.compile(r"(?!\.\.?\Z)[^/\x00-\x1f\x7f]+")
_PAD_BYTES = 2**17
# Keycloak's database has the other side of these.
_IN_DATABASE = (ROOT_SECRET, BOT_SECRET, "realm-reader-password")
_HOST_KEY = "ssh-host-key"


@dataclass(frozen=True, kw_only=True)
class Restoration:
    """What `restore` brings back, and from which backup."""

    backup: DataBackup
    parts: list[str]
    folder: str | None = None  # Of one user or group, such as home/ada.
    into: str | None = None  # The new folder within it, with `beside`.
    replaced: str | None = None  # The ID of the backup of what was overwritten.


def restore(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    backup_id: str | None = None,
    only: Collection[str] = (),
    user: str | None = None,
    group: str | None = None,
    beside: bool = False,
    overwrite: bool = False,
    skip_backup: bool = False,
    repository: str | None = None,
    pass_env: Collection[str] = (),
    confirm: Callable[[Restoration], bool] | None = None,
    confirm_plan: Confirm | None = None,
    on_event: OnEvent | None = None,
) -> Restoration:
    """Restore a backup. It reads all of it before it changes anything, and is safe to repeat.

    A database, or a folder with files in it, needs `overwrite`, and is itself backed up first.
    After Keycloak's, it deploys, and `confirm_plan` sees that plan.
    """
    within = _folder(user, group, only, beside, overwrite)
    deployment = open_deployed(config, on_event)
    parts = [HOME] if within else chosen_parts(deployment, only)
    databases = [each for each in parts if each != HOME]
    if databases and not overwrite:
        raise RefusedError(
            f"A restore replaces all that {', '.join(databases)} has now, even in a new "
            "deployment. If you mean that, add --overwrite."
        )
    if KEYCLOAK in parts and (cutover.is_pending(deployment) or deployment.config.prevent_deploy):
        raise RefusedError("Restoring Keycloak needs a deploy. Run `repot deploy` first.")
    opened = Repository(deployment, repository, pass_env)
    with deployment.backend.leased():
        deployment.backend.require_no_crash()
        opened.jobs.require_none_running("repot-restore")
        warn = partial(deployment.say, "warning", None)
        release = jobs.release_tag(deployment.software)
        chosen = choose_backup(opened.backups(), backup_id, parts, release, warn)
        if not (only or within or deployment.config.conda_store.is_enabled) and (
            CONDA_STORE in chosen.snapshots
        ):
            warn("The backup's part conda-store is left out, since `conda_store.enabled` is false.")
        into = f"restored-{chosen.id}" if beside else None
        wanted = Restoration(backup=chosen, parts=parts, folder=within or None, into=into)
        work = _Work(deployment, opened, wanted, overwrite)
        at_risk = work.at_risk()
        if confirm and not confirm(wanted):
            raise DeclinedError("Nothing was restored.")
        work.verify()
        replaced = _back_up(deployment, opened, at_risk) if at_risk and not skip_backup else None
        work.run()
    if KEYCLOAK in parts:
        deploy(config, confirm=confirm_plan, on_event=on_event)
    return replace(wanted, replaced=replaced)


def _folder(
    user: str | None, group: str | None, only: Collection[str], beside: bool, overwrite: bool
) -> str:
    if sum((user is not None, group is not None, bool(only))) > 1 or (beside and overwrite):
        raise RepotError("Give one of --user, --group and --only, and of --beside and --overwrite.")
    parent, name = ("home", user) if user is not None else ("shared", group)
    if name is None and beside:
        raise RepotError("--beside is for one folder. Name it with --user or --group.")
    if name is not None and not _FOLDER_NAME.fullmatch(name):
        raise RepotError(f"{name!r} is no folder's name.")
    return f"{parent}/{name}" if name else ""


def _back_up(deployment: Deployment, opened: Repository, parts: Sequence[str]) -> str:
    try:
        return make_backup(deployment, opened, parts, "restore").id
    except RepotError as error:
        raise RefusedError(
            f"What would be overwritten could not be backed up, so nothing was restored. {error}\n"
            "To do without, add --skip-backup."
        ) from None


class _Work:
    def __init__(
        self, deployment: Deployment, opened: Repository, wanted: Restoration, overwrite: bool
    ) -> None:
        self._deployment, self._opened, self._wanted = deployment, opened, wanted
        self._overwrite, self._within = overwrite, wanted.folder or ""
        self._snapshots = {part: wanted.backup.snapshots[part] for part in wanted.parts}
        self._secrets: dict[str, str] = {}

    def at_risk(self) -> list[str]:
        """Return the parts that have something to lose."""
        found = [each for each in self._wanted.parts if each != HOME]
        if HOME not in self._wanted.parts or self._wanted.into:
            return found
        try:
            self._opened.run(
                "repot-restore-vacancy", partial(jobs.vacancy_job, within=self._within)
            )
        except JobFailedError as error:
            if error.status != jobs.OCCUPIED_STATUS:
                raise
            if not self._overwrite:
                aside = ", or --beside to restore into a new folder" if self._within else ""
                raise RefusedError(
                    f"There are files in {self._within or 'the home volume'} already. Add "
                    f"--overwrite to replace those that the backup has too{aside}."
                ) from None
            found.append(HOME)
        return found

    def verify(self) -> None:
        backup = self._wanted.backup
        self._deployment.say("notice", None, f"Reading all of the backup {backup.id}.")
        paths = {it: f"{jobs.folder(part)}/{self._within}" for part, it in self._snapshots.items()}
        try:
            self._opened.run("repot-restore-verify", partial(jobs.verify_job, paths=paths))
            if KEYCLOAK in self._snapshots:
                self._secrets = self._read_secrets()
        except JobFailedError as error:
            lacking = f", or has no {self._within}" if self._within else ""
            raise RefusedError(
                f"The backup {backup.id} is damaged or out of reach{lacking}. "
                f"Nothing was restored. {error}"
            ) from None

    def run(self) -> None:
        """Restore each part. Accounts come last, so that nobody signs in to half of their files."""
        if snapshot := self._snapshots.get(HOME):
            how: dict[str, Any] = {
                "within": self._within,
                "overwrite": self._overwrite,
                "beside": self._wanted.into,
            }
            self._step(HOME, partial(jobs.home_job, snapshot=snapshot, **how))
        if snapshot := self._snapshots.get(CONDA_STORE):
            # The worker serves the environments' volume, so it must be back for those.
            self._database(CONDA_STORE, SERVER, WORKER)
            self._step("environments", partial(jobs.environments_job, snapshot=snapshot))
        if HUB in self._snapshots:
            self._database(HUB, "hub")
        if KEYCLOAK in self._snapshots:
            self._database(KEYCLOAK, self._deployment.software.keycloak_workload)
            generated_secrets.exchange(self._deployment, self._secrets)
            check(self._deployment, "identity", skipped_checks(()))
            relink_realm(self._deployment)

    def _read_secrets(self) -> dict[str, str]:
        """Return the secrets to take from the backup.

        A deployment keeps those that it may have rotated since, and its servers' own.
        """
        pad = secrets.token_bytes(_PAD_BYTES)
        job = partial(jobs.secrets_job, snapshot=self._snapshots[KEYCLOAK])
        printed = self._opened.run("repot-restore-secrets", job, {jobs.PAD_FILE: pad.hex()})
        padded = bytes.fromhex(printed.split()[-1])
        known = json.loads(bytes(each ^ key for each, key in zip(padded, pad, strict=False)))
        is_other = self._wanted.backup.origin != self._opened.origin
        return {
            name: value
            for name, value in known.items()
            if name in (*_IN_DATABASE, _HOST_KEY) or (is_other and can_rotate(name))
        }

    def _database(self, part: str, *clients: str) -> None:
        pauses = pauses_of(self._deployment)
        with pauses.of(*clients):
            self._step(part, partial(jobs.database_job, part=part, snapshot=self._snapshots[part]))
        pauses.await_ready(*clients)

    def _step(self, name: str, job: Callable[[JobSite, str], Manifest]) -> None:
        self._deployment.backend.require_lease()
        self._deployment.say("notice", None, f"Restoring {name}.")
        self._opened.run(f"repot-restore-{name}", job)
