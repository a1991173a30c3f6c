from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

import repot
from repot.commands.backup import last_backup
from repot.commands.backup.repository import backups_in
from repot.commands.restore.selection import choose_backup
from repot.config import load_config

BOTH = ["hub", "home"]


def snapshots(day, parts=BOTH, origin="a", reason="request", release="2025.10"):
    shared = [f"run=202601{day:02}T000000Z", f"origin={origin}", f"reason={reason}"]
    shared += [f"release={release}", "parts=hub+home", "repot-1", "added by hand"]
    return [
        {"id": f"{day}{it}", "hostname": "demo", "tags": [*shared, f"part={it}"]} for it in parts
    ]


def chosen(listed, wanted=None, parts=BOTH, warnings=None):
    warn = pytest.fail if warnings is None else warnings.append
    return choose_backup(backups_in(listed), wanted, parts, "2025.10", warn).id[6:8]


def test_newest_whole_backup_is_taken_and_a_later_half_is_mentioned():
    listed, warnings = snapshots(1) + snapshots(2) + snapshots(3, ["home"]), []

    assert chosen(listed, warnings=warnings) == "02"
    assert "20260103T000000Z, is not whole" in warnings[0]
    assert chosen(listed, parts=["home"]) == "03"


def test_what_a_restore_replaced_is_taken_only_by_name():
    listed = snapshots(1) + snapshots(2, reason="restore")

    assert (chosen(listed), chosen(listed, "20260102T000000Z")) == ("01", "02")


def test_new_deployments_own_backup_is_never_taken_for_the_lost_ones():
    listed = snapshots(1) + snapshots(2) + snapshots(2, origin="b", reason="schedule")

    for ambiguous in (None, "20260102T000000Z"):
        with pytest.raises(repot.RefusedError, match="several deployments"):
            chosen(listed, ambiguous)
    assert chosen(listed, "20260102T000000Z-a") == "02"


def test_only_files_come_back_from_another_release():
    listed = snapshots(1, release="2026.3")

    with pytest.raises(repot.RefusedError, match=r"of release 2026\.3"):
        chosen(listed)
    assert chosen(listed, parts=["home"]) == "01"


@pytest.mark.parametrize(
    "arguments",
    [
        {"user": ".."},
        {"user": ""},
        {"group": "a/b"},
        {"user": "a", "group": "b"},
        {"user": "a", "beside": True, "overwrite": True},
        {"beside": True},
    ],
)
def test_wrong_folder_is_refused_before_the_config_is_read(arguments):
    with pytest.raises(repot.RepotError, match=r"folder|Give one"):
        repot.restore("absent.yaml", **arguments)


@pytest.mark.parametrize(
    ("minutes", "said"), [(1, "1 minute"), (119, "119 minutes"), (180, "3 hours"), (4400, "3 days")]
)
def test_age_is_in_a_fitting_unit(monkeypatch, write_config, minutes, said):
    monkeypatch.setattr(
        last_backup, "last_backup", lambda _: datetime.now(UTC) - timedelta(minutes=minutes)
    )

    assert (
        last_backup.describe_last_backup(with_config(write_config()))
        == f"The last backup is {said} old."
    )


def test_age_names_a_part_that_no_backup_has(monkeypatch, write_config):
    monkeypatch.setattr(last_backup, "last_backup", lambda _: datetime.now(UTC))
    moved = write_config(changes={"jupyterhub.overrides.hub.db.type": "postgres"})

    assert last_backup.describe_last_backup(with_config(moved)).endswith("It lacks the part hub.")


def with_config(path):
    return SimpleNamespace(config=load_config(path))
