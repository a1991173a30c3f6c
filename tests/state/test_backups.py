import json

import pytest

from repot.errors import RepotError
from repot.state import backups as module
from repot.state.backups import Backups
from repot.state.store import FolderStore

STACK = "demo-dev.storage"


def exported(*urns):
    return json.dumps({"version": 3, "deployment": {"resources": [{"urn": it} for it in urns]}})


@pytest.fixture
def backups(tmp_path):
    return Backups(FolderStore(tmp_path))


def contents(backups):
    return [json.dumps(backups.read(each)) for each in backups.of(STACK)]


def test_each_change_is_kept_once_and_in_order(backups):
    for state in (exported(), exported("a"), exported("a"), exported(), exported("a")):
        backups.add(STACK, state, even_if_empty=True)

    assert contents(backups) == [exported("a"), exported(), exported("a")]
    assert backups.of("demo-dev.stor") == []


def test_lost_state_is_not_saved_over_the_last_good_one(backups):
    for state in (exported("a"), exported()):
        backups.add(STACK, state)

    assert contents(backups) == [exported("a")]


def test_only_the_oldest_are_pruned_even_after_a_clock_ran_ahead(backups, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "KEPT_PER_STACK", 2)
    backups.add(STACK, exported("a"))
    (file,) = tmp_path.rglob("*.gz")
    file.rename(file.with_name(f"2999{file.name[4:]}"))
    (own := file.with_name("my notes.json.gz")).write_text("mine")

    for name in "bc":
        backups.add(STACK, exported(name))

    assert contents(backups) == [exported("b"), exported("c")]
    assert own.exists()


@pytest.mark.parametrize("length", [0, 5, 30])
def test_damaged_backup_is_named_and_never_restored(backups, tmp_path, length):
    backups.add(STACK, exported("a"))
    (file,) = tmp_path.rglob("*.gz")
    file.write_bytes(file.read_bytes()[:length])

    with pytest.raises(RepotError, match=r"backup demo-dev\.storage/.* is damaged"):
        contents(backups)
