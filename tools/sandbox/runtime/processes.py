"""Runs a pod's containers as processes, each seeing its own mounts and variables."""

import socket
import threading
from collections.abc import Sequence
from pathlib import Path

from tools.sandbox.control_plane import Api, Json
from tools.sandbox.keycloak.pods import ADMINISTRATORS
from tools.sandbox.kubelet import Runtime
from tools.sandbox.relays import Relays, unverified
from tools.sandbox.runtime import images
from tools.sandbox.runtime.network import Network
from tools.sandbox.runtime.view import View
from tools.sandbox.servers import Daemon
from tools.sandbox.settings import Port
from tools.toolchain.programs import run

HERE = Path(__file__).resolve().parent
CHARTS = HERE / "charts"
# In the scratch folder. It has `claims/<name>`, `data`, and the gateway as a Unix socket.
DIRECTORY, GATEWAY_SOCKET = "platform", "gateway.socket"
_KEYCLOAK_POD_PORT = 8080


class Processes(Runtime):
    def __init__(self, api: Api, scratch: Path, logs: Path) -> None:
        self._api, self._directory, self._logs = api, scratch / DIRECTORY, logs
        (self._directory / "data").mkdir(parents=True)
        self._running: dict[str, Daemon] = {}  # By the pod's UID.
        self._listeners: dict[tuple[str, int], str] = {}  # The UID at each address and port.
        self._lock, self._relays = threading.Lock(), Relays()
        Network(api, self._relays, scratch / "hosts")
        self._relays.open(self._directory / GATEWAY_SOCKET, lambda: ("127.0.0.1", Port.GATEWAY))

    def start(self, pod: Json, address: str) -> None:
        if ADMINISTRATORS in pod["metadata"].get("annotations", {}):
            # By TLS, since Keycloak builds its URLs from the scheme that it is reached by.
            keycloak = ("127.0.0.1", Port.KEYCLOAK_HTTPS)
            self._relays.open((address, _KEYCLOAK_POD_PORT), lambda: keycloak, unverified())
        main = pod["spec"]["containers"][0]
        if not (choose := images.program_for(main["image"])):
            return
        view = View(self._api, pod, address, self._directory, (self._directory / "claims").joinpath)
        if program := choose(view.container(main)):
            for each in pod["spec"].get("initContainers", ()):
                if each["name"] != "firewall":  # All pods here share one network.
                    run(*view.command(each, view.container(each).words))
            if hook := main.get("lifecycle", {}).get("postStart"):
                run(*view.command(main, hook["exec"]["command"]))
            self._serve(pod, view.command(main, program.command, program.variables), program)

    def stop(self, uid: str) -> None:
        if daemon := self._running.pop(uid, None):
            daemon.kill()

    def _serve(self, pod: Json, command: Sequence[str | Path], program: images.Program) -> None:
        uid, log = pod["metadata"]["uid"], self._logs / f"pod-{pod['metadata']['name']}.log"
        with self._lock:
            self.stop(self._listeners.get(program.ready_at, ""))  # Traefik's old pod has its ports.
            self._listeners[program.ready_at] = uid
            daemon = self._running[uid] = Daemon(command, log, self._directory)
        daemon.wait_until(lambda: socket.create_connection(program.ready_at).close())
