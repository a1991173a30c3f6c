"""Copies of each stack's state from before and after every change, with secrets encrypted."""

import gzip
import hashlib
import json
import re
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime

from repot.errors import RepotError
from repot.model.properties import Properties
from repot.state.store import Store

KEPT_PER_STACK = 50
_FOLDER, _SUFFIX, _TIME = "backups/", ".json.gz", "%Y%m%dT%H%M%S.%fZ"
_OURS = re.compile(r"/\d{8}T\d{6}\.\d{6}Z-\w{8}\.json\.gz$")


@dataclass(frozen=True, kw_only=True)
class StateBackup:
    """One copy of one stack's state."""

    id: str  # What `restore` takes.
    stack: str
    time: str  # ISO 8601.


class Backups:
    """The copies of the stacks' states in one store."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, stack: str) -> list[StateBackup]:
        """List a stack's backups, the oldest first."""
        names = self._store.names(f"{_FOLDER}{stack}/")
        ids = [each[len(_FOLDER) : -len(_SUFFIX)] for each in names if _OURS.search(each)]
        return [StateBackup(id=each, stack=stack, time=_time(each).isoformat()) for each in ids]

    def add(self, stack: str, exported: str, even_if_empty: bool = False) -> None:
        """Save a copy, unless the newest is the same or the stack has always been empty.

        An empty copy tells `recover` that the stack was emptied on purpose, and is not lost.
        """
        earlier, digest = self.of(stack), _digest(exported.encode())
        has_resources = (json.loads(exported).get("deployment") or {}).get("resources")
        if not (has_resources or (earlier and even_if_empty)):
            return
        if earlier and earlier[-1].id.endswith(digest):
            return
        # A clock that is behind must not make the newest copy the first to be pruned.
        now = max([datetime.now(UTC), *(_time(each.id) + datetime.resolution for each in earlier)])
        name = f"{_FOLDER}{stack}/{now:{_TIME}}-{digest}{_SUFFIX}"
        self._store.write(name, gzip.compress(exported.encode(), compresslevel=3))
        for old in earlier[: 1 - KEPT_PER_STACK]:
            self._store.delete(f"{_FOLDER}{old.id}{_SUFFIX}")

    def read(self, backup: StateBackup) -> Properties:
        """Read a backup, in the form that `pulumi stack export` gave it."""
        try:
            exported = gzip.decompress(self._store.read(f"{_FOLDER}{backup.id}{_SUFFIX}") or b"")
        except (gzip.BadGzipFile, EOFError, zlib.error):
            exported = b""
        if not backup.id.endswith(_digest(exported)):
            raise RepotError(f"The backup {backup.id} is damaged, and cannot be restored.")
        return dict(json.loads(exported))


def _digest(exported: bytes) -> str:
    return hashlib.sha256(exported).hexdigest()[:8]


def _time(backup_id: str) -> datetime:
    stamp = backup_id.rpartition("/")[2].partition("-")[0]
    return datetime.strptime(stamp, _TIME).replace(tzinfo=UTC)
