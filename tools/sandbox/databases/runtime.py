"""Runs the databases' and Keycloak's pods as servers, and a Job's containers as processes."""

import threading
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from repot.model.jobs.databases import conda_store_database, keycloak_database
from repot.model.jobs.pods import Database
from tools.sandbox.authority import Authority
from tools.sandbox.control_plane import Api, Json
from tools.sandbox.databases import keycloak, programs
from tools.sandbox.databases.postgres import Postgres, major_of
from tools.sandbox.keycloak.pods import ADMINISTRATORS
from tools.sandbox.keycloak.server import QUICK_START
from tools.sandbox.kubelet import Runtime
from tools.sandbox.relays import Relays
from tools.sandbox.runtime.network import Network
from tools.sandbox.runtime.view import View
from tools.sandbox.servers import Daemon, Reply, http_server
from tools.sandbox.settings import Port

CHARTS = Path(__file__).with_name("charts")
# In the scratch folder. It has `claims/<UID>`, so that a claim's files go with it.
DIRECTORY = "databases"

_OLD, _NEW = (keycloak_database(release, None) for release in ("2025.10", "2026.3"))
_CONDA_STORE = conda_store_database("2025.10", None)
# By the placeholder's name.
_DATABASES = {_OLD.host: _OLD, _NEW.host: _NEW, f"{_CONDA_STORE.host}-postgresql": _CONDA_STORE}
_KEYCLOAKS = {
    "keycloak": (programs.OLD_KEYCLOAK, _OLD),
    "keycloak-keycloakx": (programs.NEW_KEYCLOAK, _NEW),
}


class Databases(Runtime):
    def __init__(self, api: Api, scratch: Path, logs: Path) -> None:
        self._api, self._directory, self._logs = api, scratch / DIRECTORY, logs
        (self._directory / "data").mkdir(parents=True)
        self._running: dict[str, Daemon] = {}  # By the pod's UID.
        self._keycloak, self._one_keycloak = "", threading.Lock()
        self._relays = Relays()
        Network(api, self._relays, scratch / "hosts")
        self._serve_logs()

    def start(self, pod: Json, address: str) -> None:
        metadata = pod["metadata"]
        name, namespace, uid = (
            metadata["labels"].get("placeholder"),
            metadata["namespace"],
            metadata["uid"],
        )
        log = self._logs / f"pod-{metadata['name']}-{uid[:8]}.log"
        if database := _DATABASES.get(name):
            claims = (each.get("persistentVolumeClaim") for each in pod["spec"]["volumes"])
            disk = self._folder(namespace, next(filter(None, claims))["claimName"])
            self._running[uid] = self._postgres(namespace, database).start(disk, address, log)
        elif name in _KEYCLOAKS:
            distribution, database = _KEYCLOAKS[name]
            accounts = self._api.secret(namespace, metadata["annotations"][ADMINISTRATORS])
            postgres, own = self._postgres(namespace, database), self._directory / "pods" / uid
            with self._one_keycloak:  # Both listen on the same ports.
                self.stop(self._keycloak)
                self._keycloak = uid
                self._running[uid] = keycloak.start(distribution, postgres, accounts, own, log)
            self._relays.open((address, 8080), lambda: ("127.0.0.1", Port.KEYCLOAK_HTTP))

    def run_job(self, pod: Json) -> dict[str, int]:
        metadata, ended = pod["metadata"], {}
        claims = partial(self._folder, metadata["namespace"])
        view = View(self._api, pod, "127.0.0.1", self._directory, claims)
        for each in (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"]):
            command = view.command(each, view.container(each).words, *_in_place_of(each["image"]))
            log = self._log(metadata["name"], each["name"])
            daemon = self._running[metadata["uid"]] = Daemon(command, log, self._directory)
            ended[each["name"]] = abs(daemon.process.wait())
            if ended[each["name"]]:
                break
        self._running.pop(metadata["uid"], None)
        return ended

    def stop(self, uid: str) -> None:
        if daemon := self._running.pop(uid, None):
            daemon.kill()

    def _postgres(self, namespace: str, database: Database) -> Postgres:
        return Postgres(database, self._api.secret(namespace, database.host)[database.password_key])

    def _folder(self, namespace: str, claim: str) -> Path:
        found = self._api.call(
            "GET", f"/api/v1/namespaces/{namespace}/persistentvolumeclaims/{claim}"
        )
        folder: Path = self._directory / "claims" / found["metadata"]["uid"]
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _log(self, pod: str, container: str) -> Path:
        return self._logs / f"job-{pod}-{container}.log"

    def _serve_logs(self) -> None:
        """As the kubelet does, for the API server."""

        def answer(_host: str, path: str, _body: bytes) -> Reply | None:
            log = self._log(*urlsplit(path).path.split("/")[-2:])
            return Reply(log.read_bytes(), "text/plain") if log.exists() else None

        port = http_server(
            answer, Authority(self._directory / "tls", "Kubelet").context("localhost")
        )
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
        }
        for node in self._api.call("GET", "/api/v1/nodes")["items"]:
            self._api.call(
                "PATCH", f"/api/v1/nodes/{node['metadata']['name']}/status", {"status": status}
            )


def _in_place_of(image: str) -> tuple[dict[str, str], dict[str, Path]]:
    """The variables and folders that give a process what the image has."""
    if "/keycloak:" in image:
        java = {"JAVA_HOME": str(programs.NEW_KEYCLOAK.java_home), "_JAVA_OPTIONS": QUICK_START}
        return java | {"PATH": f"{java['JAVA_HOME']}/bin:/usr/bin:/bin"}, {
            "/opt/keycloak": programs.NEW_KEYCLOAK.home
        }
    folder = programs.postgres(major_of(image)) if "/postgresql:" in image else programs.restic()
    return {"PATH": f"{folder}:/usr/bin:/bin"}, {}
