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

from repot.errors import RepotError
from repot.state.run_processes import THIS_RUN, is_running
from repot.state.store import Store

HEARTBEAT_SECONDS = 20
DEAD_AFTER_SECONDS = 300
_WRITTEN_WITHIN_SECONDS = 0.5


def _machine() -> str:
    """Return an ID of this boot and PID namespace, within which a process number means the same."""
    try:
        return f"{socket.gethostname()}/{psutil.Process(1).create_time():.0f}"
    except psutil.Error:
        return f"{socket.gethostname()}/{uuid.uuid4().hex}"


class Holder(BaseModel):
    """The run that holds a lease."""

    token: str = Field(default_factory=lambda: uuid.uuid4().hex)
    user: str = Field(default_factory=lambda: os.environ.get("USER", "Someone"))
    machine: str = Field(default_factory=_machine)
    process: int = Field(default_factory=os.getpid)
    heartbeat: float = Field(default_factory=time.time)
    since: float = 0
    run: str | None = None  # The mark on the processes that it starts.

    @property
    def host(self) -> str:
        return self.machine.partition("/")[0]

    @property
    def has_ended_here(self) -> bool:
        return self.machine == _machine() and not is_running(self.process)

    @property
    def is_dead(self) -> bool:
        return self.has_ended_here or time.time() - self.heartbeat > DEAD_AFTER_SECONDS


class _Takeover(BaseModel):
    dead: Holder
    heir: Holder


class Lease:
    """A lock on a whole deployment, which lapses when its holder stops renewing it."""

    def __init__(self, store: Store, deployment: str) -> None:
        self._store, self._deployment, self._name = store, deployment, f"{deployment}.lease"
        self._us = Holder(since=time.time(), run=THIS_RUN)

    def last_holder(self) -> bytes | None:
        """Return a token that differs after any other run has held the lease.

        It is None while that cannot be told.
        """
        turn = self._store.read(f"{self._name}.turn")
        return None if self.is_taken() else turn

    def is_taken(self) -> bool:
        """Return whether a run holds the lease, whether it is alive or has crashed."""
        return self._store.read(self._name) is not None

    @contextmanager
    def held(self) -> Iterator[bytes | None]:
        """Hold the lease for a block. Its value is the token of the holder before."""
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

    def crashed(self) -> list[Holder]:
        """Return the dead holders that nobody has cleared up after."""
        takeovers = map(self._takeover, self._takeover_names())
        holder = self._holder()
        present = [holder] if holder and holder.is_dead else []
        return [*(each.dead for each in takeovers if each), *present]

    def forget_crashed(self) -> None:
        for name in self._takeover_names():
            self._store.delete(name)

    def require_free(self) -> None:
        holder = self._holder()
        if holder and not holder.is_dead:
            raise self._taken_by(holder)

    def _take(self) -> None:
        if self._create(self._name, self._content()):
            return
        first = holder = self._holder()
        while first and holder and holder.is_dead:
            # Of several that find it dead, only the one that creates this marker takes over.
            marker = f"{self._name}.{holder.token}"
            takeover = _Takeover(dead=holder, heir=self._beaten()).model_dump_json()
            if self._create(marker, takeover.encode()):
                if (holder := self._holder()) != first:
                    self._store.delete(marker)
                    break
                self._store.write(self._name, self._content())
                return
            earlier = self._takeover(marker)  # Its maker may have died before it took the lease.
            holder = earlier.heir if earlier else None
        raise self._taken_by(holder)

    def _create(self, name: str, content: bytes) -> bool:
        """Create a file, and return whether it is ours.

        A store's SDK repeats a write whose answer was lost, and then finds its own.
        """
        return self._store.create(name, content) or self._store.read(name) == content

    def _taken_by(self, holder: Holder | None) -> RepotError:
        who = f"{holder.user} on {holder.host}" if holder else "Another run"
        return RepotError(
            f"{who} is working on {self._deployment}. Wait for that to end. If it has crashed, "
            f"its lease, .repot/{self._name} in the state store, lapses within "
            f"{DEAD_AFTER_SECONDS // 60} minutes."
        )

    def _takeover_names(self) -> list[str]:
        return [each for each in self._store.names(f"{self._name}.") if not each.endswith(".turn")]

    def _takeover(self, name: str) -> _Takeover | None:
        try:
            return _Takeover.model_validate_json(self._store.read(name) or b"")
        except ValidationError:  # Its maker was killed while it wrote it, or it has just gone.
            return None

    def _beat(self, done: threading.Event) -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            with suppress(RepotError, OSError):  # One missed beat is harmless.
                self.require_held()
                self._store.write(self._name, self._content())

    def _beaten(self) -> Holder:
        return self._us.model_copy(update={"heartbeat": time.time()})

    def _content(self) -> bytes:
        return self._beaten().model_dump_json().encode()

    def _holder(self) -> Holder | None:
        for _ in range(2):
            if (content := self._store.read(self._name)) is None:
                return None
            with suppress(ValidationError):
                return Holder.model_validate_json(content)
            time.sleep(_WRITTEN_WITHIN_SECONDS)
        # Its maker died before it had written a word.
        turn = (self._store.read(f"{self._name}.turn") or b"").hex()
        return Holder(token=f"after{turn}", user="", machine="", process=0, heartbeat=0)
