"""Runs a pod's containers as processes, each seeing its own mounts and variables."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from cryptography import x509

from tools.sandbox.authority import Authority
from tools.sandbox.control_plane import Api, Json
from tools.sandbox.databases import older_pods
from tools.sandbox.kubelet import Runtime
from tools.sandbox.relays import Place, Relays, serving, unverified
from tools.sandbox.runtime import images, probes
from tools.sandbox.runtime.claims import Claims
from tools.sandbox.runtime.logs import Logs
from tools.sandbox.runtime.network import Network
from tools.sandbox.runtime.view import View
from tools.sandbox.servers import Daemon
from tools.sandbox.settings import Port
from tools.toolchain import ToolError
from tools.toolchain.programs import run

# In the scratch folder. It has `claims`, `pods`, and the gateway as a Unix socket.
DIRECTORY, GATEWAY_SOCKET = "platform", "gateway.socket"
_KEYCLOAK_PORT, _KEYCLOAK_TLS_PORT = 8080, 8443
_PROBE_SECONDS = 1
_OLDER_KEYCLOAK = ("127.0.0.1", Port.KEYCLOAK_HTTPS)


class Processes(Runtime):
    """Runs the databases, Keycloak and Jobs, and with `has_platform` every other server too."""

    def __init__(self, api: Api, scratch: Path, logs: Path, has_platform: bool) -> None:
        self._api, self._directory = api, scratch / DIRECTORY
        self._servers = images.DATA_SERVERS | (images.SERVERS if has_platform else {})
        self._claims = Claims(api, self._directory / "claims")
        self._logs = Logs(api, logs, self._directory / "kubelet")
        self._running: dict[str, Daemon] = {}  # By the pod's UID.
        self._deleted: set[str] = set()
        self._listeners: dict[Place, str] = {}  # The UID of the pod that listens at each place.
        self._lock, self._relays = threading.Lock(), Relays()
        Network(api, self._relays, scratch / "hosts")
        self._relays.open(self._directory / GATEWAY_SOCKET, lambda: ("127.0.0.1", Port.GATEWAY))
        self._chain = Authority(self._directory / "tls", "Untrusted").issue(
            x509.DNSName("localhost")
        )
        self.keycloak: Place | None = None  # Where the latest one to start answers by TLS.

    def start(self, pod: Json, address: str) -> None:
        main = pod["spec"]["containers"][0]
        if start := older_pods.server_of(self._api, self._claims, pod):
            self._start_older(pod, address, start)
        elif choose := self._servers.get(images.name_of(main["image"])):
            view = self._view(pod, address)
            if program := choose(view.container(main)):
                self._start_server(pod, view, program)
            if images.name_of(main["image"]) == "keycloak":
                secure, plain = (address, _KEYCLOAK_TLS_PORT), (address, _KEYCLOAK_PORT)
                self._relays.open(secure, lambda: plain, serving=serving(self._chain))
                self.keycloak = secure

    def run_job(self, pod: Json) -> dict[str, int]:
        view, ended = self._view(pod, "127.0.0.1"), {}
        for each in (*_init_containers(pod), *pod["spec"]["containers"]):
            ended[each["name"]] = self._run_to_end(pod, view, each)
            if ended[each["name"]]:
                break
        return ended

    def stop(self, uid: str) -> None:
        if daemon := self._running.pop(uid, None):
            daemon.kill()

    def delete(self, uid: str) -> None:
        self._deleted.add(uid)
        self.stop(uid)

    def _start_server(self, pod: Json, view: View, program: images.Program) -> None:
        main = pod["spec"]["containers"][0]
        self._initialise(pod, view)
        inside = partial(view.command, main, contents=program.contents)
        if hook := main.get("lifecycle", {}).get("postStart"):
            run(*inside(hook["exec"]["command"]))
        log = self._logs.file(pod, main)
        launch = partial(Daemon, inside(program.command), log, self._directory)
        daemon = self._launch(pod, launch, program.listens_at)
        if place := program.listens_at:
            daemon.wait_until(partial(probes.require_ready, main, place, inside), _PROBE_SECONDS)

    def _start_older(self, pod: Json, address: str, start: older_pods.Start) -> None:
        if _init_containers(pod):
            self._initialise(pod, self._view(pod, address))
        own = self._directory / "pods" / pod["metadata"]["uid"]
        launch = partial(start, address, own, self._logs.file(pod, pod["spec"]["containers"][0]))
        if not older_pods.is_keycloak(pod):
            self._launch(pod, launch)
            return
        self._launch(pod, launch, _OLDER_KEYCLOAK)
        # By TLS, since it builds its URLs from the scheme that it is reached by.
        self._relays.open((address, _KEYCLOAK_PORT), lambda: _OLDER_KEYCLOAK, unverified())
        self.keycloak = _OLDER_KEYCLOAK

    def _initialise(self, pod: Json, view: View) -> None:
        for each in _init_containers(pod):
            if self._run_to_end(pod, view, each):
                said = self._logs.file(pod, each).read_text(errors="replace")[-2000:]
                raise ToolError(f"The init container {each['name']} failed:\n{said}")

    def _run_to_end(self, pod: Json, view: View, spec: Json) -> int:
        container = view.container(spec)
        command = view.command(spec, container.words, images.contents_of(container))
        daemon = self._launch(
            pod, partial(Daemon, command, self._logs.file(pod, spec), self._directory)
        )
        status = abs(daemon.process.wait())
        self._running.pop(pod["metadata"]["uid"], None)
        return status

    def _launch(
        self, pod: Json, launch: Callable[[], Daemon], place: Place | None = None
    ) -> Daemon:
        """Start a pod's process. An earlier pod that listens at the same place ends first."""
        uid = pod["metadata"]["uid"]
        if place:
            with self._lock:
                self.stop(self._listeners.get(place, ""))
                self._listeners[place] = uid
        daemon = self._running[uid] = launch()
        if uid in self._deleted:  # That happened while it was being prepared.
            self.stop(uid)
        return daemon

    def _view(self, pod: Json, address: str) -> View:
        own = self._directory / "pods" / pod["metadata"]["uid"]
        claims = partial(self._claims.folder, pod["metadata"]["namespace"])
        return View(self._api, pod, address, own, claims)


def _init_containers(pod: Json) -> list[Json]:
    """Return those that run. A firewall does not, since all pods here share one network."""
    declared = pod["spec"].get("initContainers", ())
    return [each for each in declared if images.name_of(each["image"]) != "k8s-network-tools"]
