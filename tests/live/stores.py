"""The disks and databases of a sandbox that runs them."""

import hashlib
import os
import stat
from pathlib import Path

from repot.model.jobs.databases import conda_store_database, keycloak_database
from repot.model.releases import RELEASES
from tests.live.workloads import claims
from tools.sandbox.databases.postgres import Postgres

USER_PASSWORD = "chosen by Ada"


def disk(core, claim):
    folder = Path(os.environ["SANDBOX_DATABASES"], "claims", claims(core)[claim].metadata.uid)
    folder.mkdir(exist_ok=True)
    return folder


def contents(folder):
    """Each path's owner, mode, time and bytes."""

    def of(path):
        about = path.lstat()
        held = None
        if path.is_symlink():
            held = path.readlink()
        elif path.is_file():
            held = hashlib.sha256(path.read_bytes()).hexdigest(), about.st_mtime_ns, about.st_nlink
        return about.st_uid, about.st_gid, stat.filemode(about.st_mode), held

    return {str(path.relative_to(folder)): of(path) for path in folder.rglob("*")}


def old_keycloak_database(checkout):
    shown = checkout.run("repot", "secret", "show", "keycloak-database-password")
    return Postgres(keycloak_database(RELEASES["2025.10"], None), shown.stdout.strip())


def conda_store_database_of(checkout):
    shown = checkout.run("repot", "secret", "show", "conda-store-postgresql-password")
    return Postgres(conda_store_database(RELEASES["2025.10"], None), shown.stdout.strip())


def add_ada(root):
    root.call("POST", "/nebari/groups", {"name": "geology", "attributes": {"room": ["7"]}})
    account = {
        "username": "ada",
        "email": "ada@example.com",
        "enabled": True,
        "groups": ["/developer", "/geology"],
        "attributes": {"desk": ["window"]},
        "credentials": [{"type": "password", "value": USER_PASSWORD}],
    }
    root.call("POST", "/nebari/users", account)
