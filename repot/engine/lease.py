"""One run at a time, from plan to last apply. Pulumi's own locks cover only one stack's update."""

import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
from pydantic import BaseModel, Field, ValidationError

from repot.engine.stores import Store
from repot.errors import RepotError

HEARTBEAT_SECONDS = 20
DEAD_AFTER_SECONDS = 300


def _machine() -> str:
    """Process numbers mean the same only within one boot and one PID namespace."""
    try:
        return f"{socket.gethostname()}/{psutil.Process(1).create_time():.0f}"
    except psutil.Error:
        return f"{socket.gethostname()}/{uuid.uuid4().hex}"


class Holder(BaseModel):
    token: str = Field(default_factory=lambda: uuid.uuid4().hex)
    user: str = Field(default_factory=lambda: os.environ.get("USER", "Someone"))
    machine: str = Field(default_factory=_machine)
    process: int = Field(default_factory=os.getpid)
    heartbeat: float = Field(default_factory=time.time)

    @property
    def is_dead(self) -> bool:
        if self.machine == _machine() and not psutil.pid_exists(self.process):
            return True
        return time.time() - self.heartbeat > DEAD_AFTER_SECONDS


class Lease:
    def __init__(self, store: Store, deployment: str) -> None:
        self._store, self._deployment, self._name = store, deployment, f"{deployment}.lease"
        self._us = Holder()

    def last_turn(self) -> bytes | None:
        """Differs after any other run has held the lease. None while that cannot be told."""
        turn = self._store.read(f"{self._name}.turn")
        return None if self._store.read(self._name) else turn

    @contextmanager
    def held(self) -> Iterator[bytes | None]:
        """Gives the `last_turn` before this one."""
        self._take()
        done = threading.Event()
        beating = threading.Thread(target=self._beat, args=(done,), daemon=True)
        beating.start()
        try:
            before = self._store.read(f"{self._name}.turn")
            self._store.write(f"{self._name}.turn", self._us.token.encode())
            yield before
        finally:
            done.set()
            beating.join()
            with suppress(RepotError, OSError):  # It expires, and must not hide the real error.
                self.require_held()
                self._store.delete(self._name)

    def require_held(self) -> None:
        holder = self._holder()
        if holder is None or holder.token != self._us.token:
            raise RepotError(f"Another run took over {self._deployment} while this one was paused.")

    def _take(self) -> None:
        if self._store.create(self._name, self._content()):
            return
        holder = self._holder()
        # Of several that find it dead, only the one that creates this marker takes over.
        if holder and holder.is_dead and self._store.create(f"{self._name}.{holder.token}", b""):
            self._store.write(self._name, self._content())
            return
        who = f"{holder.user} on {holder.machine.partition('/')[0]}" if holder else "Another run"
        raise RepotError(
            f"{who} is working on {self._deployment}. Wait for that to end. If it has crashed, "
            f"its lease, .repot/{self._name} in the state store, lapses within "
            f"{DEAD_AFTER_SECONDS // 60} minutes."
        )

    def _beat(self, done: threading.Event) -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            with suppress(RepotError, OSError):  # One missed beat is harmless.
                self.require_held()
                self._store.write(self._name, self._content())

    def _content(self) -> bytes:
        return self._us.model_copy(update={"heartbeat": time.time()}).model_dump_json().encode()

    def _holder(self) -> Holder | None:
        try:
            return Holder.model_validate_json(self._store.read(self._name) or b"")
        except ValidationError:  # Released, or being written, at this very moment.
            return None
