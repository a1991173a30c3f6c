"""The real conda-store, PostgreSQL 11 and 18, and Valkey, run as each release declares them."""

import base64
import json
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import httpx
import pytest

from repot.components import CondaStore, CondaStoreArgs
from repot.components.kit import RealmAccess, Site
from repot.engine.recorder import record
from repot.model.conda_store import MINIO, environments_claim
from repot.model.jobs.backup import PARTS
from repot.model.jobs.databases import conda_store_database, keycloak_database
from repot.model.jobs.pods import JobSite
from repot.model.releases import RELEASES
from tests.components.conftest import Deployed
from tests.conda_store.pods import Pods, only_loopback
from tools.sandbox import object_store
from tools.sandbox.databases import programs as databases
from tools.sandbox.runtime import programs

OLD, NEW = RELEASES["2026.3"], RELEASES["2027.1"]
SHARE = environments_claim("dev")
URL = "http://127.0.0.1:5000"
_ADDRESSES = {
    "nebari-conda-store-postgresql": "127.0.0.11",
    "conda-store-database": "127.0.0.18",
    "conda-store-queue": "127.0.0.1",
}
_GROUPS = ("superadmin", "admin", "developer", "analyst")
_REALM = RealmAccess(
    host="nebari.example.com",
    realm_id="nebari",
    group_ids={group: group for group in _GROUPS},
    management_client_id="management",
)


@cache
def declared(bucket=None):
    """Return the objects that release 2027.1 declares, by their kinds and names."""
    args = CondaStoreArgs(site=Site(release=NEW), realm=_REALM, bucket=bucket)
    resources = record(lambda: CondaStore("conda-store", args), answers=Deployed())
    objects = (each.plain for each in resources if each.type.startswith("kubernetes:"))
    return {(each["kind"], each["metadata"]["name"]): each for each in objects}


def job_site(release):
    return JobSite(
        deployment="demo-dev",
        namespace="dev",
        release=release,
        node_selector={},
        restic_image=release.images["restic"],
        python_image=release.images["jupyterhub"],
        keycloak=keycloak_database(release, None),
        conda_store=conda_store_database(release, None),
        parts=PARTS,
        has_bucket=False,
        repository_claim=("backups", "/mnt/backups"),
    )


class Platform(Pods):
    """Both releases' databases, and release 2027.1's pods."""

    def __init__(self, folder):
        super().__init__(folder, _ADDRESSES)
        self.claims["nebari-conda-store-storage"] = self.disk(SHARE)
        self.old, self.new = (conda_store_database(release, None) for release in (OLD, NEW))
        self.texts[self.old.host] = {self.old.password_key: "old-password"}
        self.apply(declared())

    def start_stores(self):
        self._start_postgres(11, self.old)
        self._start_postgres(18, self.new)
        self.start(self.pod("conda-store-queue"), lambda: _connect("127.0.0.1", 6379))

    def apply(self, objects):
        self.objects = objects
        for (kind, name), manifest in objects.items():
            if kind == "ConfigMap":
                self.texts[name] = manifest.get("data", {})
            elif kind == "Secret":
                data = manifest["data"]
                self.texts[name] = {key: base64.b64decode(data[key]).decode() for key in data}

    def pod(self, deployment):
        return self.objects["Deployment", deployment]["spec"]["template"]["spec"]

    def job(self, spec):
        return self.run(spec["template"]["spec"])

    def add_builds(self, storage_class, storage):
        """Fill the old database. `LocalStorage` lays files out as MinIO does on one disk."""
        url = f"postgresql+psycopg2://postgres:old-password@{self.old.host}/conda-store"
        store = {
            "database_url": url,
            "storage_class": f"conda_store_server.storage.{storage_class}",
        }
        settings = json.dumps({"CondaStore": store, storage_class: storage})
        script = Path(__file__).with_name("add_builds.py").read_text()
        container = {
            "image": OLD.images["conda-store"],
            "command": ["python", "-c", script, settings],
            "volumeMounts": [{"name": "minio", "mountPath": "/data"}],
        }
        disk = {"name": "minio", "persistentVolumeClaim": {"claimName": MINIO}}
        ended = self.run({"containers": [container], "volumes": [disk]})
        assert ended.returncode == 0, ended.stderr

    def query(self, database, sql):
        given = {"PGHOST": _ADDRESSES[database.host], "PGPASSWORD": self._password(database)}
        psql = [databases.postgres(18) / "psql", "-XAtc", sql]
        return subprocess.check_output(psql, env=database.variables | given, text=True).strip()

    @contextmanager
    def server(self):
        """Start conda-store's server, and yield a client that has an administrator's token."""
        settings = json.loads(self.texts["conda-store-secret"]["config.json"])
        token = settings["service-tokens-mapping"]["conda-store-service-account"]
        pod = self.pod("nebari-conda-store-server")
        daemon = self.start(pod, lambda: _connect("127.0.0.1", 5000))
        headers = {"Authorization": f"Bearer {token}"}
        try:
            with httpx.Client(
                base_url=URL, headers=headers, timeout=120, trust_env=False
            ) as client:
                yield client
        finally:
            self.end(daemon)

    def _password(self, database):
        return self.texts[database.host][database.password_key]

    def _start_postgres(self, major, database):
        folder, tools = self.disk(database.host), databases.postgres(major)
        as_nobody = ["unshare", "--map-user=65534", "--map-group=65534"]
        (folder / "password").write_text(self._password(database))
        options = ["-U", database.user, "-A", "md5", "-E", "UTF8", f"--pwfile={folder}/password"]
        data, address = folder / "data", _ADDRESSES[database.host]
        initialise = [*as_nobody, tools / "initdb", *options, "--no-sync", data]
        subprocess.run(initialise, check=True, capture_output=True)
        single = [*as_nobody, tools / "postgres", "--single", "-D", data, "postgres"]
        create = f'CREATE DATABASE "{database.name}"'
        subprocess.run(single, input=create.encode(), check=True, capture_output=True)
        settings = [f"--listen_addresses={address}", "--unix_socket_directories=", "--fsync=off"]

        def answers():
            if subprocess.run([tools / "pg_isready", "-q", "-h", address], check=False).returncode:
                raise ConnectionError

        self.start_program([*as_nobody, tools / "postgres", "-D", data, *settings], answers)


def _connect(address, port):
    socket.create_connection((address, port)).close()


@pytest.fixture(scope="module")
def platform():
    # Anything that is missing is installed here, while there is still a network.
    for install in (programs.tools, programs.current_tools, programs.conda_store):
        install()
    for major in (11, 18):
        databases.postgres(major)
    databases.restic()
    object_store.program()
    with tempfile.TemporaryDirectory() as name, only_loopback():
        Path(name).chmod(0o755)
        started = Platform(Path(name))
        try:
            started.start_stores()
            yield started
        finally:
            started.stop()
