from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

import repot
from repot.commands.backup import last_backup
from repot.commands.backup.command import chosen_parts
from repot.commands.backup.repository import backups_in
from repot.commands.restore.selection import choose_backup
from repot.config import load_config
from repot.model.jobs.backup import PARTS, release_tag
from repot.model.releases import RELEASES, with_parts

BOTH = ["hub", "home"]


def snapshots(day, parts=BOTH, origin="a", reason="request", release="2025.10"):
    shared = [f"run=202601{day:02}T000000Z", f"origin={origin}", f"reason={reason}"]
    shared += [f"release={release}", "parts=hub+home", "repot-1", "added by hand"]
    return [
        {"id": f"{day}{it}", "hostname": "demo", "tags": [*shared, f"part={it}"]} for it in parts
    ]


def chosen(listed, wanted=None, parts=BOTH, warnings=None, into="2025.10"):
    warn = pytest.fail if warnings is None else warnings.append
    return choose_backup(backups_in(listed), wanted, parts, into, warn).id[6:8]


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


def upgraded(*steps):
    return release_tag(with_parts(RELEASES["2026.3"], steps))


@pytest.mark.parametrize(
    ("written", "into"),
    [
        ("2026.3", "2027.1"),
        ("2026.3", upgraded("identity")),
        (upgraded("identity", "conda-store"), "2027.1"),
        (upgraded("identity", "conda-store", "routes"), upgraded("identity", "conda-store")),
        ("2027.1", upgraded("identity", "conda-store", "routes", "traefik", "hub")),
    ],
)
def test_whole_backup_comes_back_into_the_same_or_later_software(written, into):
    assert chosen(snapshots(1, PARTS, release=written), parts=PARTS, into=into) == "01"


@pytest.mark.parametrize(
    ("written", "into", "unfit", "way"),
    [
        ("2026.3", "2025.10", "keycloak, hub, conda-store", "upgrade this one first"),
        ("2025.10", "2027.1", "keycloak", "Deploy release 2025.10"),
        (upgraded("identity"), "2026.3", "keycloak", "upgrade this one first"),
        ("2027.1", upgraded("identity"), "hub, conda-store", "upgrade this one first"),
        ("2099.1", "2027.1", "keycloak, hub, conda-store", "or a later one"),
    ],
)
def test_database_that_cannot_be_read_is_refused_with_the_way(written, into, unfit, way):
    listed = snapshots(1, PARTS, release=written)

    with pytest.raises(repot.RefusedError, match=f"cannot read its {unfit}\\. .*{way}") as refusal:
        chosen(listed, parts=PARTS, into=into)

    offered = str(refusal.value).partition("give: ")[2].replace("--only", "").split()
    assert offered == [part for part in PARTS if part not in unfit.split(", ")]
    assert chosen(listed, parts=offered, into=into) == "01"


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


def test_deployment_without_conda_store_has_no_such_part(write_config):
    changes = {"nebari_version": "2027.1.1", "conda_store.enabled": False}
    deployment = with_config(write_config(changes=changes))

    assert chosen_parts(deployment, ()) == ["keycloak", "hub", "home"]
    with pytest.raises(repot.RepotError, match="is false"):
        chosen_parts(deployment, ["conda-store"])
