"""Which of Pulumi's locks may be cleared."""

import json
import os
import socket
import subprocess
import time
from datetime import UTC, datetime

import psutil
import pytest

from repot.deployment import stale_locks
from repot.deployment.stale_locks import StaleLocks
from repot.errors import RepotError
from repot.state.lease import DEAD_AFTER_SECONDS, Holder, Lease
from repot.state.run_processes import MARK_VARIABLE
from repot.state.store import PULUMIS, FolderStore

STACK = "demo-dev.services"
LOCK = f"locks/organization/repot/{STACK}/one.json"
LAST_BEAT = time.time() - 2 * DEAD_AFTER_SECONDS


class Crash:
    def __init__(self, folder):
        self.ours, self.pulumi_files = FolderStore(folder), FolderStore(folder, PULUMIS)
        self.lease = Lease(self.ours, "demo-dev")
        self.stale_locks = StaleLocks(self.lease, self.pulumi_files, [STACK])

    def leave_lease(self, **holder):
        self.ours.create("demo-dev.lease", Holder(**holder).model_dump_json().encode())

    def leave_lock(self, hostname, pid, at=LAST_BEAT):
        when = datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%S.123456789Z")
        lock = {"pid": pid, "username": "ci", "hostname": hostname, "timestamp": when}
        self.pulumi_files.write(LOCK, json.dumps(lock).encode())

    def clear(self):
        with self.lease.held():
            for repair in self.stale_locks.repairs():
                repair.apply()


@pytest.fixture
def crash(tmp_path):
    return Crash(tmp_path)


@pytest.fixture
def ended():
    with subprocess.Popen(["true"]) as process:
        return process.pid


def test_lock_of_an_ended_process_is_cleared(crash, ended):
    crash.leave_lock(socket.gethostname(), ended)

    crash.clear()

    assert crash.pulumi_files.read(LOCK) is None


def test_lock_from_another_machine_goes_with_its_lapsed_lease_even_at_a_later_try(crash):
    crash.leave_lease(machine="runner/1", since=LAST_BEAT - 60, heartbeat=LAST_BEAT)
    crash.leave_lock("runner", 7)
    with Lease(crash.ours, "demo-dev").held():
        pass  # A deploy, which takes over and then refuses.

    crash.clear()

    assert crash.pulumi_files.read(LOCK) is None


@pytest.mark.parametrize(
    ("hostname", "pid", "at"),
    [
        pytest.param(socket.gethostname(), os.getpid(), LAST_BEAT, id="running here"),
        pytest.param("laptop", 7, LAST_BEAT, id="not the lease's machine"),
        pytest.param("runner", 7, LAST_BEAT + 200, id="taken after the crash"),
        pytest.param("runner", 7, LAST_BEAT - 200, id="taken before the lease"),
    ],
)
def test_lock_that_may_be_live_is_never_cleared(crash, hostname, pid, at):
    crash.leave_lease(machine="runner/1", since=LAST_BEAT - 60, heartbeat=LAST_BEAT)
    crash.leave_lock(hostname, pid, at)

    with pytest.raises(RepotError, match="may still be at work"):
        crash.clear()

    assert crash.pulumi_files.read(LOCK)


def test_only_the_crashed_runs_own_processes_are_ended(crash, ended):
    def start(run):
        return subprocess.Popen(["sleep", "600"], env={**os.environ, MARK_VARIABLE: f"{run}.1"})

    crash.leave_lease(process=ended, run=f"crashed-{ended}")
    with start(f"crashed-{ended}") as orphan, start("another") as other:
        crash.leave_lock(socket.gethostname(), orphan.pid)
        try:
            crash.clear()
            assert (orphan.poll(), other.poll()) == (-9, None)
        finally:
            orphan.kill()
            other.kill()

    assert crash.pulumi_files.read(LOCK) is None


def test_process_that_has_lost_its_mark_but_not_yet_ended_is_waited_for(crash, ended, monkeypatch):
    crash.leave_lease(process=ended, run="crashed")
    with psutil.Popen(["sleep", "0.5"]) as dying:
        shown = [dying]
        monkeypatch.setattr(stale_locks, "marked", lambda _: list(shown))
        monkeypatch.setattr(stale_locks, "end", lambda _: shown.clear())
        crash.leave_lock(socket.gethostname(), dying.pid)

        crash.clear()

    assert crash.pulumi_files.read(LOCK) is None
