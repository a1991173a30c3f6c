import subprocess
import threading
import time

import pytest

from repot.errors import RepotError
from repot.state import lease
from repot.state.lease import DEAD_AFTER_SECONDS, Holder, Lease
from repot.state.store import FolderStore

NAME = "demo-dev.lease"


@pytest.fixture
def store(tmp_path):
    return FolderStore(tmp_path)


def leave(store, **holder):
    store.create(NAME, Holder(**holder).model_dump_json().encode())


def test_second_run_is_kept_out_until_the_first_ends_even_badly(store):
    with pytest.raises(ValueError, match="failed"), Lease(store, "demo-dev").held():
        with (
            pytest.raises(RepotError, match="is working on demo-dev"),
            Lease(store, "demo-dev").held(),
        ):
            pass
        raise ValueError("failed")

    assert store.read(NAME) is None


def test_holder_on_another_machine_is_respected_while_its_heart_beats(store):
    leave(store, user="ci", machine="runner/1", process=2**22 + 1)

    with (
        pytest.raises(RepotError, match="ci on runner is working"),
        Lease(store, "demo-dev").held(),
    ):
        pass


def test_silent_holder_is_taken_over(store):
    leave(store, machine="runner/1", heartbeat=time.time() - DEAD_AFTER_SECONDS - 1)

    with Lease(store, "demo-dev").held():
        assert not Holder.model_validate_json(store.read(NAME)).is_dead


def test_holder_whose_process_has_ended_is_taken_over_by_only_one(store):
    with subprocess.Popen(["true"]) as ended:
        pass
    leave(store, process=ended.pid)
    dead = store.read(NAME)

    with Lease(store, "demo-dev").held():
        store.write(NAME, dead)  # As a rival would have read it a moment earlier.
        with pytest.raises(RepotError, match="is working"), Lease(store, "demo-dev").held():
            pass


def test_run_that_was_taken_over_stops_and_leaves_the_new_lease(store):
    ours, theirs = Lease(store, "demo-dev"), Holder().model_dump_json().encode()

    with ours.held():
        store.write(NAME, theirs)
        with pytest.raises(RepotError, match="took over"):
            ours.require_held()

    assert store.read(NAME) == theirs


def test_heartbeat_is_renewed(store, monkeypatch):
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 0.01)
    written, write = threading.Event(), store.write
    monkeypatch.setattr(store, "write", lambda *given: (write(*given), written.set()))

    with Lease(store, "demo-dev").held():
        assert written.wait(30)


def test_run_can_tell_whether_another_had_a_turn_since_it_read_the_state(store):
    with Lease(store, "demo-dev").held():
        assert Lease(store, "demo-dev").last_holder() is None
    read_at = Lease(store, "demo-dev").last_holder()

    with Lease(store, "demo-dev").held() as first:
        pass
    with Lease(store, "demo-dev").held() as second:
        pass

    assert first == read_at != second


def test_lease_that_a_crash_left_empty_is_taken_over(store, monkeypatch):
    monkeypatch.setattr(lease, "_WRITTEN_WITHIN_SECONDS", 0)
    for _ in range(2):
        store.create(NAME, b"")

        with (ours := Lease(store, "demo-dev")).held():
            ours.require_held()


def test_heir_that_died_before_it_took_the_lease_is_passed_over(store, monkeypatch):
    long_ago = time.time() - DEAD_AFTER_SECONDS - 1
    leave(store, machine="runner/1", heartbeat=long_ago)
    with monkeypatch.context() as dying:
        dying.setattr(Lease, "_beaten", lambda _: Holder(machine="runner/2", heartbeat=long_ago))
        dying.setattr(store, "write", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError), Lease(store, "demo-dev").held():
            pass

    with (ours := Lease(store, "demo-dev")).held():
        ours.require_held()


@pytest.mark.parametrize("after_a_crash", [False, True])
def test_write_that_was_repeated_for_a_lost_answer_still_takes_it(
    store, monkeypatch, after_a_crash
):
    if after_a_crash:
        leave(store, machine="runner/1", heartbeat=0)
    once = store.create
    monkeypatch.setattr(store, "create", lambda *written: [once(*written), once(*written)][1])

    with Lease(store, "demo-dev").held():
        assert not Holder.model_validate_json(store.read(NAME)).is_dead

    assert store.read(NAME) is None
