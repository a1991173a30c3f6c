"""A deployment's repository, reached through Jobs in its cluster, and the backups in it."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from repot.clients.kubernetes.jobs import JobFailedError
from repot.commands.plan.selection import as_names
from repot.config.backup import Backup
from repot.deployment import generated_secrets
from repot.deployment.data_jobs import jobs_of, site_of
from repot.deployment.deployment import Deployment
from repot.errors import RepotError
from repot.model.jobs.backup import SECRETS_FILE, list_job, origin_of
from repot.model.jobs.pods import JobSite, Manifest

ID_FORMAT = "%Y%m%dT%H%M%SZ"
_NO_REPOSITORY, _WRONG_PASSWORD = 10, 12


@dataclass(frozen=True, kw_only=True)
class DataBackup:
    """One backup of a deployment's data."""

    id: str
    time: str  # In ISO 8601.
    deployment: str
    origin: str  # It differs between two deployments of one name.
    release: str
    reason: str  # request, schedule, upgrade or restore.
    snapshots: dict[str, str]  # restic's IDs, by part.
    missing: list[str] = field(default_factory=list)  # Parts that it was to have.


class Repository:
    """A restic repository, which is reached through Jobs in the deployment's cluster."""

    def __init__(
        self, deployment: Deployment, location: str | None, pass_env: Collection[str]
    ) -> None:
        deployment.output("services", "urls")  # Or it raises.
        self._deployment, settings = deployment, _settings(deployment.config.backup, location)
        self._variables = {
            **{name: it.get_secret_value() for name, it in settings.environment.items()},
            **{name: _variable(name) for name in as_names(pass_env)},
            "RESTIC_PASSWORD": _password(settings),
        }
        self._files = {name: it.get_secret_value() for name, it in settings.files.items()}
        sign_in = settings.repository.rpartition("@")[0].rpartition(":")[2]
        self.jobs = jobs_of(deployment, [*self._variables.values(), sign_in])
        self._variables["RESTIC_REPOSITORY"] = settings.repository
        self.site = site_of(deployment, settings)

    @property
    def origin(self) -> str:
        return origin_of(generated_secrets.values(self._deployment))

    def run(
        self,
        name: str,
        job: Callable[[JobSite, str], Manifest],
        files: Mapping[str, str] | None = None,
    ) -> str:
        known = json.dumps(generated_secrets.values(self._deployment), sort_keys=True)
        try:
            return self.jobs.run(
                name,
                job(self.site, name),
                self._variables | {"ORIGIN": self.origin},
                {**self._files, SECRETS_FILE: known, **(files or {})},
            )
        except JobFailedError as error:
            if error.status == _WRONG_PASSWORD:
                raise RepotError("The repository does not open with this password.") from None
            raise

    def backups(self) -> list[DataBackup]:
        """List the repository's backups, the oldest first."""
        try:
            printed = self.run("repot-list-backups", list_job)
        except JobFailedError as error:
            if error.status == _NO_REPOSITORY:
                raise RepotError(
                    "There is no repository there. `repot backup` makes one."
                ) from None
            raise
        listing = next(line for line in reversed(printed.splitlines()) if line.startswith("["))
        return backups_in(json.loads(listing))


def backups_in(snapshots: list[dict[str, Any]]) -> list[DataBackup]:
    runs: defaultdict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for each in snapshots:  # The oldest first, so that a part's retry prevails.
        tags = dict(tag.split("=", 1) for tag in each["tags"] if "=" in tag)
        shared = (tags[key] for key in ("run", "origin", "release", "reason", "parts"))
        runs[*shared, each["hostname"]][tags["part"]] = each["id"]
    return [
        DataBackup(
            id=run,
            time=datetime.strptime(run, ID_FORMAT).replace(tzinfo=UTC).isoformat(),
            deployment=host,
            origin=origin,
            release=release,
            reason=reason,
            snapshots=found,
            missing=[part for part in parts.split("+") if part not in found],
        )
        for (run, origin, release, reason, parts, host), found in sorted(runs.items())
    ]


def is_configured(deployment: Deployment, location: str | None) -> bool:
    return bool(location or deployment.config.backup or os.environ.get("RESTIC_REPOSITORY"))


def _settings(configured: Backup | None, location: str | None) -> Backup:
    location = location or (None if configured else os.environ.get("RESTIC_REPOSITORY"))
    if location is None and configured:
        return configured
    if not location:
        raise RepotError("Name a repository: `backup.repository` in the config, or --repository.")
    try:
        checked = Backup(repository=location)
    except ValidationError as error:
        raise RepotError(f"The repository {error.errors()[0]['ctx']['error']}.") from None
    claim = configured.claim if configured and location.startswith("/") else None
    if location.startswith("/") and not claim:
        raise RepotError("A folder would go with the Job's pod. It needs `backup.claim`.")
    return (configured or checked).model_copy(update={"repository": location, "claim": claim})


def _variable(name: str) -> str:
    if name not in os.environ:
        raise RepotError(f"--pass-env names {name}, which is not set.")
    return os.environ[name]


def _password(settings: Backup) -> str:
    if settings.password:
        return settings.password.get_secret_value()
    password = os.environ.get("RESTIC_PASSWORD", "")
    if file := os.environ.get("RESTIC_PASSWORD_FILE"):
        try:
            password = Path(file).read_text(encoding="utf-8-sig").strip()  # As restic reads it.
        except (OSError, UnicodeDecodeError):
            raise RepotError(f"The password file {file} cannot be read as UTF-8 text.") from None
    if not password.strip():
        raise RepotError(
            "A backup needs a password, in RESTIC_PASSWORD, RESTIC_PASSWORD_FILE or "
            "`backup.password`. Keep a copy outside the deployment: nothing else opens it."
        )
    return password
