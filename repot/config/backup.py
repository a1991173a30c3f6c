"""Where backups go, when they are made, and how long they are kept."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field, SecretStr

from repot.config.base import AnyImage, Count, Cron, ObjectName, Section, VariableName, matching
from repot.config.findings import Finding
from repot.model.jobs.backup import CONDA_STORE, HUB, KEYCLOAK, PARTS
from repot.model.values import value_at

if TYPE_CHECKING:
    from repot.config.root import Config

_BLOCK = "backup"
_REMOTE = ("azure", "b2", "gs", "rclone", "rest", "s3", "sftp", "swift")
_NAMES = ("nameOverride", "fullnameOverride")


def _repository(text: str) -> str:
    is_remote = re.fullmatch(rf"(?:{'|'.join(_REMOTE)}):[^\x00-\x1f]+", text)
    if not (is_remote or re.fullmatch(r"/mnt(?:/[\w-][\w.-]*)+", text, re.ASCII)):
        raise ValueError(
            "must be a restic repository such as s3:s3.amazonaws.com/bucket/folder, "
            "or with `claim` a folder under /mnt"
        )
    return text


def _password(password: SecretStr) -> SecretStr:
    if not password.get_secret_value().strip():
        raise ValueError("must not be blank")
    return password


Repository = Annotated[str, AfterValidator(_repository)]
FileName = Annotated[str, matching(r"(?!repot-)\w[\w.-]*", "a file's name, such as key.json")]


class Retention(Section):
    last: Count = 0
    hourly: Count = 0
    daily: Count = 7
    weekly: Count = 4
    monthly: Count = 6
    yearly: Count = 0

    @property
    def flags(self) -> str:
        """The flags for `restic forget`. With none, nothing is forgotten."""
        return " ".join(f"--keep-{period}={count}" for period, count in self if count)


class Backup(Section):
    dumped_if_set = ("password", "claim", "image", "schedule")

    repository: Repository
    password: Annotated[SecretStr, AfterValidator(_password)] | None = None
    environment: dict[VariableName, SecretStr] = Field(default_factory=dict)
    files: dict[FileName, SecretStr] = Field(default_factory=dict)
    claim: ObjectName | None = None
    image: AnyImage | None = None  # In place of restic's own, which lacks rclone.
    schedule: Cron | None = None
    retention: Retention = Field(default_factory=Retention)

    def findings(self, config: "Config") -> Iterator[Finding]:
        if self.repository.startswith("/") and not self.claim:
            message = "is required for a repository in a folder, which would go with the Job's pod"
            yield Finding((_BLOCK, "claim"), message)
        if self.claim and not self.repository.startswith("/"):
            yield Finding((_BLOCK, "claim"), "is only for a repository in a folder; remove it")
        if self.repository.startswith("rclone:") and not self.image:
            yield Finding((_BLOCK, "image"), "is required for rclone, which restic's image lacks")
        for name in self.environment:
            if name.startswith(("RESTIC_PASSWORD", "RESTIC_REPOSITORY")):
                message = "would stand against `password` or `repository`; use those"
                yield Finding((_BLOCK, "environment", name), message)
        if self.schedule and not self.password:
            message = f"is required for a schedule; set NEBARI_SECRET__{_BLOCK}__password"
            yield Finding((_BLOCK, "password"), message)
        if not self.schedule and self.retention != Retention():
            message = "has no effect without `schedule`, since other backups are never forgotten"
            yield Finding((_BLOCK, "retention"), message, warning=True)
        for part, key in left_out(config).items():
            message = f"leaves out the part {part}, whose database `{key}` has moved"
            yield Finding((_BLOCK,), message, warning=True)


def parts_of(config: "Config") -> list[str]:
    """Return the parts that a backup of this deployment has."""
    absent = {*left_out(config), *([] if config.conda_store.is_enabled else [CONDA_STORE])}
    return [part for part in PARTS if part not in absent]


def left_out(config: "Config") -> dict[str, str]:
    """Return the parts whose data is not where repot put it, each with the key that moved it."""
    bundled = config.security.keycloak.overrides
    own = bundled.get("postgresql") or {}
    is_moved = {
        KEYCLOAK: own.get("enabled") is False or any(map(own.get, _NAMES))
        if config.release == "2025.10"
        else bool(value_at(bundled, "database.hostname")),
        HUB: value_at(config.jupyterhub.overrides, "hub.db.type") not in (None, "sqlite-pvc")
        or config.jupyterhub.overrides.get("fullnameOverride", "") != "",
    }
    keys = {KEYCLOAK: "security.keycloak.overrides", HUB: "jupyterhub.overrides"}
    return {part: keys[part] for part in PARTS if is_moved.get(part)}
