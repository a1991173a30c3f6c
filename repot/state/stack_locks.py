"""Pulumi's own lock on a stack, which has no expiry and stays after a crash."""

import socket
from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel, ValidationError

from repot.errors import RepotError
from repot.model.stages import PROJECT
from repot.state.lease import HEARTBEAT_SECONDS, Holder
from repot.state.run_processes import is_running
from repot.state.store import Store

_METADATA = ".attrs"  # What a folder store keeps beside each file.


class StackLock(BaseModel):
    """One of Pulumi's lock files."""

    file: str = ""
    pid: int
    username: str
    hostname: str
    timestamp: datetime

    def __str__(self) -> str:
        since = f"{self.timestamp:%Y-%m-%d %H:%M %Z}"
        return f"{self.username} on {self.hostname} (process {self.pid}, since {since})"

    def is_dead(self, crashed: Sequence[Holder]) -> bool:
        """Return whether its holder has ended.

        On another machine, only a lapsed lease shows that, and plain `pulumi` holds none.
        """
        if self.hostname == socket.gethostname():
            return not is_running(self.pid)
        taken = self.timestamp.timestamp()
        return any(
            each.host == self.hostname
            and each.since <= taken <= each.heartbeat + 2 * HEARTBEAT_SECONDS
            for each in crashed
        )


def read_locks(pulumi: Store, stack: str) -> list[StackLock]:
    locks = []
    for name in pulumi.names(f"locks/organization/{PROJECT}/{stack}/"):
        if name.endswith(".json") and (content := pulumi.read(name)) is not None:
            try:
                locks.append(
                    StackLock.model_validate_json(content).model_copy(update={"file": name})
                )
            except ValidationError:
                raise RepotError(
                    f"The lock .pulumi/{name} in the state store is damaged. Once you are sure "
                    "that nothing runs, delete it."
                ) from None
    return locks


def remove_lock(pulumi: Store, lock: StackLock) -> None:
    pulumi.delete(lock.file)
    pulumi.delete(lock.file + _METADATA)
