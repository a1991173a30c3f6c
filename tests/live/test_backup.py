"""Backing up to an S3 server, losing everything, and restoring. The Jobs run as processes."""

import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from kubernetes import client

from repot.clients.kubernetes.cluster import Cluster
from repot.clients.kubernetes.pauses import Pauses
from tests.live.checkout import Checkout
from tests.live.keycloak import Keycloak
from tests.live.stores import (
    USER_PASSWORD,
    add_ada,
    conda_store_database_of,
    contents,
    disk,
    old_keycloak_database,
)
from tests.live.workloads import eventually
from tools.sandbox.object_store import ObjectStore

pytestmark = [pytest.mark.live, pytest.mark.full]

HOME, HUB = "jupyterhub-dev-share", "hub-db-dir"
FILE_CLAIMS = (HOME, "conda-store-dev-share", "nebari-conda-store-minio")
PASSWORD = {"NEBARI_SECRET__backup__password": """marker $(id) "é" $HOME"""}
ODD_USER = "b[o]b $(PART) *"
SMALL = {"monitoring.enabled": False, "argo_workflows.enabled": False}


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    store = ObjectStore(tmp_path_factory.mktemp("objects"), "backup-key", "marker-secret-key")
    store.client().create_bucket(Bucket="backups")
    return store


@pytest.fixture(scope="module")
def old(bucket, tmp_path_factory, core):
    """A deployment that people have worked in."""
    variables = dict(zip(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), bucket.keys, strict=True))
    backup = {
        "repository": f"s3:{bucket.endpoint}/backups/lab",
        "environment": variables | {"RESTIC_CACERT": "/etc/restic/ca.pem"},
        "files": {"ca.pem": bucket.ca_file.read_text()},
        "schedule": "0 0 30 2 *",
        "retention": {"last": 1, "daily": 0, "weekly": 0, "monthly": 0},
    }
    checkout = Checkout(tmp_path_factory.mktemp("old"), SMALL | {"backup": backup}, PASSWORD)
    checkout.run("repot", "deploy", "--yes")
    checkout.root = checkout.run("repot", "secret", "show", "keycloak-root-password").stdout.strip()
    add_ada(Keycloak("root", checkout.root))
    _fill_files(core)
    _start_hub(core, "CREATE TABLE users (name); INSERT INTO users VALUES ('ada')")
    conda_store_database_of(checkout).query(
        "CREATE TYPE state AS ENUM ('done'); CREATE TABLE build (id serial, status state);"
        "INSERT INTO build (status) VALUES ('done')"
    )
    return checkout


def _start_hub(core, sql):
    """No hub runs here that would make its database."""
    with closing(sqlite3.connect(disk(core, HUB) / "jupyterhub.sqlite")) as hub:
        hub.executescript(sql)
    os.chown(disk(core, HUB) / "jupyterhub.sqlite", 1000, 1000)


def _fill_files(core):
    home, built, objects = (disk(core, each) for each in FILE_CLAIMS)
    for path, content, owner, mode in (
        (home / "home/ada/thesis.ipynb", random.Random(1).randbytes(3_000_000), 1000, 0o640),
        (home / "home/ada/.ssh/id", b"key", 1000, 0o600),
        (home / "home/ada" / os.fsdecode(b"caf\xe9 \n.txt"), b"", 1001, 0o444),
        (home / "home" / ODD_USER / "run", b"#!/bin/sh", 1002, 0o4755),
        (home / "home/bob/notes", b"another's", 1003, 0o644),
        (home / "shared/geology/rocks.csv", b"granite", 0, 0o666),
        (built / "global/1-env/bin/python", b"ELF", 1000, 0o755),
        (objects / "conda-store/lockfile/1", b"{}", 1001, 0o644),
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        for each in (path, path.parent):
            os.chown(each, owner, 100)
        path.chmod(mode)
    (home / "home/ada/.ssh").chmod(0o700)
    (home / "home/ada/shared").symlink_to("/shared")
    (home / "home/ada/again").hardlink_to(home / "home/ada/thesis.ipynb")
    (home / "shared/empty").mkdir()
    (home / "shared/empty").chmod(0o2777)


@pytest.fixture(scope="module")
def first(old, core):
    made = old.json("backup")
    return SimpleNamespace(
        id=made["id"], files={it: contents(disk(core, it)) for it in FILE_CLAIMS}
    )


def test_refusal_gives_the_age_of_the_last_backup(old, request):
    before = old.run("repot", "destroy", "--yes", status=3).stderr
    request.getfixturevalue("first")

    assert "knows of no backup" in before
    with old.trying({"security.shared_users_group": False}):
        after = old.run("repot", "plan", "--only=services", status=3).stderr
    assert "The last backup is" in after


def test_wrong_password_is_named_and_makes_no_second_repository(old, first):
    wrong = dict.fromkeys(PASSWORD, "another")

    assert "this password" in old.run("repot", "backup", status=1, environment=wrong).stderr


def test_schedule_backs_up_all_parts_and_forgets_only_its_own(old, first, cluster):
    batch = client.BatchV1Api(cluster)
    names = [each.metadata.name for each in batch.list_namespaced_cron_job("dev").items]
    for minute in (29000000, 29000060):
        for name in names:
            old.run(
                "kubectl", "create", "job", "-ndev", f"--from=cronjob/{name}", f"{name}-{minute}"
            )
        jobs = [f"job/{name}-{minute}" for name in names]
        old.run("kubectl", "wait", "-ndev", "--for=condition=Complete", "--timeout=10m", *jobs)

    listed = old.json("backup", "--list")["backups"]

    assert [(it["id"], it["reason"], len(it["snapshots"]), it["missing"]) for it in listed] == [
        ("20250219T222000Z", "schedule", 4, []),
        (first.id, "request", 4, []),
    ]


def test_one_directory_comes_back_and_nothing_is_overwritten_unasked(old, first, core):
    home = disk(core, HOME)
    shutil.rmtree(home / "home" / ODD_USER)
    (home / "home/ada/.ssh/id").write_text("newer")
    (home / "home/bob/notes").write_text("newer")

    old.run("repot", "restore", "--yes", "--user", ODD_USER)
    refused = old.run("repot", "restore", "--yes", "--user=ada", status=3).stderr
    into = old.json("restore", "--yes", "--user=ada", "--beside")["into"]

    assert "--overwrite" in refused
    assert contents(home / "home/ada" / into / "ada") == {
        path.removeprefix("home/ada/"): it
        for path, it in first.files[HOME].items()
        if path.startswith("home/ada/")
    }
    shutil.rmtree(home / "home/ada" / into)
    now = contents(home)
    assert {path for path, it in first.files[HOME].items() if now[path] != it} == {
        "home/ada/.ssh/id",
        "home/bob/notes",
    }


def test_what_is_overwritten_is_backed_up_first(old, first, core):
    notes = disk(core, HOME) / "home/bob/notes"

    done = old.json("restore", "--yes", "--user=bob", "--overwrite")
    assert notes.read_text() == "another's"
    old.run(
        "repot", "restore", done["replaced"], "-y", "--user=bob", "--overwrite", "--skip-backup"
    )

    assert notes.read_text() == "newer"


def test_half_written_backup_is_refused(old, first, core):
    hub = disk(core, HUB) / "jupyterhub.sqlite"
    whole = hub.read_bytes()
    hub.write_bytes(b"no database" * 100)
    said = old.run("repot", "backup", "--only=hub", "--only=keycloak", status=1).stderr
    hub.write_bytes(whole)
    half = old.json("backup", "--list")["backups"][-1]

    refused = old.run("repot", "restore", half["id"], "--yes", "--overwrite", status=3).stderr

    assert "lacks hub" in said
    assert (list(half["snapshots"]), half["missing"]) == (["keycloak"], ["hub"])
    assert "not whole" in refused


def test_damaged_backup_is_found_before_anything_is_overwritten(old, first, bucket, core):
    s3, before = bucket.client(), contents(disk(core, HOME))
    packs = s3.list_objects_v2(Bucket="backups", Prefix="lab/data/")["Contents"]
    place = {"Bucket": "backups", "Key": max(packs, key=lambda each: each["Size"])["Key"]}
    whole = s3.get_object(**place)["Body"].read()
    middle = len(whole) // 2
    s3.put_object(**place, Body=whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
    old_keycloak_database(old).query(
        "UPDATE user_entity SET last_name = 'Later' WHERE username = 'ada'"
    )

    said = old.run("repot", "restore", first.id, "--yes", "--overwrite", status=3).stderr

    s3.put_object(**place, Body=whole)
    assert "is damaged" in said
    assert contents(disk(core, HOME)) == before
    assert (
        old_keycloak_database(old).query("SELECT last_name FROM user_entity WHERE username = 'ada'")
        == "Later"
    )


def test_recover_starts_what_a_killed_restore_left_stopped(old, cluster):
    Pauses(Cluster(), "dev").stop("hub")

    (repair,) = old.json("recover", "--yes")["repairs"]

    assert repair["kind"] == "workload"
    assert client.AppsV1Api(cluster).read_namespaced_deployment("hub", "dev").spec.replicas == 1


@pytest.fixture(scope="module")
def new(old, first, tmp_path_factory, core):
    """Another deployment, from only the config, the repository and its password."""
    old.host_key = core.read_namespaced_secret("nebari-jupyterhub-ssh", "dev").data
    old.run("repot", "destroy", "--yes", "--delete-data")
    checkout = Checkout(tmp_path_factory.mktemp("new"), environment=PASSWORD)
    checkout.settings = old.settings
    shutil.rmtree(old.folder)
    checkout.run("repot", "deploy", "--yes")
    assert Keycloak("ada", USER_PASSWORD, realm="nebari").sign_in().status_code == 401
    assert contents(disk(core, HOME)) == {}
    _start_hub(core, "CREATE TABLE users (name)")
    assert "--overwrite" in checkout.run("repot", "restore", "--yes", status=3).stderr
    checkout.restored = checkout.json("restore", "--yes", "--overwrite")
    return checkout


def test_files_match_byte_for_byte_with_their_owners_and_modes(new, first, core):
    assert new.restored["backup"]["id"] == first.id
    assert {each: contents(disk(core, each)) for each in FILE_CLAIMS} == first.files


def test_databases_and_the_host_key_are_back(new, old, core):
    hub = disk(core, HUB) / "jupyterhub.sqlite"

    with closing(sqlite3.connect(hub)) as database:
        assert database.execute("SELECT name FROM users").fetchall() == [("ada",)]
    assert hub.stat().st_uid == 1000
    assert conda_store_database_of(new).query("SELECT * FROM build") == "1|done"
    assert core.read_namespaced_secret("nebari-jupyterhub-ssh", "dev").data == old.host_key


def test_user_signs_in_with_the_old_password_and_the_next_plan_is_empty(new, old):
    root = Keycloak("root", old.root)

    assert Keycloak("ada", USER_PASSWORD, realm="nebari").sign_in().status_code == 200
    assert (
        root.call("GET", f"/nebari/groups/{root.group_id('geology')}/members")[0]["username"]
        == "ada"
    )
    assert new.run("repot", "secret", "show", "keycloak-root-password").stdout.strip() == old.root
    assert new.json("plan")["steps"] == []


def test_no_job_or_secret_is_left_and_none_was_printed(new, old, core):
    logs = [it.read_text("latin-1") for it in Path(os.environ["SANDBOX_LOGS"]).glob("job-*")]
    everything = "".join(
        [*logs, *(it for it in (*new.printed, *old.printed) if it.strip() != old.root)]
    )

    def left():
        names = (each.metadata.name for each in core.list_namespaced_secret("dev").items)
        lasting = ("repot-scheduled", "repot-certificate")
        return [it for it in names if it.startswith("repot-") and not it.startswith(lasting)]

    assert eventually(lambda: not left())
    assert "snapshot" in everything
    assert [each for each in ("marker", old.root) if each in everything] == []
