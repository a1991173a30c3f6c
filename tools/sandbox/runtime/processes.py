"""Runs a pod's containers as processes, each seeing its own mounts and variables."""

import socket
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from tools.sandbox.control_plane import Api, Json
from tools.sandbox.keycloak.pods import ADMINISTRATORS
from tools.sandbox.kubelet import Runtime
from tools.sandbox.relays import Relays, unverified
from tools.sandbox.runtime import images, programs, traefik
from tools.sandbox.runtime.network import Network
from tools.sandbox.runtime.volumes import Provisions, expanded
from tools.sandbox.servers import Daemon
from tools.sandbox.settings import Port
from tools.toolchain import cache
from tools.toolchain.programs import run

HERE = Path(__file__).resolve().parent
CHARTS = HERE / "charts"
# In the scratch folder. It has `claims/<name>`, `data`, and the gateway as a Unix socket.
DIRECTORY, GATEWAY_SOCKET = "platform", "gateway.socket"
_KEYCLOAK_POD_PORT = 8080
_FROM_THE_MACHINE = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib64", "/proc"),
    *(f"/etc/{each}" for each in ("hosts", "nsswitch.conf", "passwd", "group", "ssl")),
    *(f"/etc/{each}" for each in ("alternatives", "ld.so.cache")),
)


class Processes(Runtime):
    def __init__(self, api: Api, scratch: Path, logs: Path) -> None:
        self._api, self._directory, self._logs = api, scratch / DIRECTORY, logs
        (self._directory / "data").mkdir(parents=True)
        self._running: dict[str, Daemon] = {}  # By the pod's UID.
        self._listeners: dict[tuple[str, int], str] = {}  # The UID at each address and port.
        self._lock, self._relays = threading.Lock(), Relays()
        Network(api, self._relays, scratch / "hosts")
        self._relays.open(self._directory / GATEWAY_SOCKET, lambda: ("127.0.0.1", Port.GATEWAY))
        traefik.allow_newer_release(api)

    def start(self, pod: Json, address: str) -> None:
        if ADMINISTRATORS in pod["metadata"].get("annotations", {}):
            # By TLS, since Keycloak builds its URLs from the scheme that it is reached by.
            keycloak = ("127.0.0.1", Port.KEYCLOAK_BEHIND_TRAEFIK)
            self._relays.open((address, _KEYCLOAK_POD_PORT), lambda: keycloak, unverified())
        main = pod["spec"]["containers"][0]
        if not (choose := images.program_for(main["image"])):
            return
        view = _View(self._api, pod, address, self._directory)
        if program := choose(view.container(main)):
            for each in pod["spec"].get("initContainers", ()):
                run(*view.command(each, view.container(each).words))
            if hook := main.get("lifecycle", {}).get("postStart"):
                run(*view.command(main, hook["exec"]["command"]))
            self._serve(pod, view.command(main, program.command, program.variables), program)

    def stop(self, uid: str) -> None:
        if daemon := self._running.pop(uid, None):
            with suppress(psutil.NoSuchProcess):
                inside = psutil.Process(daemon.process.pid).children(recursive=True)
                for each in reversed(inside):
                    with suppress(psutil.NoSuchProcess):
                        each.kill()
            daemon.process.kill()
            daemon.process.wait()

    def _serve(self, pod: Json, command: Sequence[str | Path], program: images.Program) -> None:
        uid, log = pod["metadata"]["uid"], self._logs / f"pod-{pod['metadata']['name']}.log"
        with self._lock:
            self.stop(self._listeners.get(program.ready_at, ""))  # Traefik's old pod has its ports.
            self._listeners[program.ready_at] = uid
            daemon = self._running[uid] = Daemon(command, log, self._directory)
        daemon.wait_until(lambda: socket.create_connection(program.ready_at).close())


class _View:
    """The files and variables that one pod's containers see."""

    def __init__(self, api: Api, pod: Json, address: str, directory: Path) -> None:
        self._address, self._data = address, directory / "data"
        own = directory / "pods" / pod["metadata"]["uid"]
        self._provisions = Provisions(api, pod, own / "volumes", directory / "claims")
        self._tmp = own / "tmp"
        self._tmp.mkdir(parents=True, exist_ok=True)

    def container(self, spec: Json) -> images.Container:
        variables = self._provisions.variables(spec)
        words = [
            expanded(each, variables) for key in ("command", "args") for each in spec.get(key, ())
        ]
        port = next((each["containerPort"] for each in spec.get("ports", ())), None)
        return images.Container(words, variables, self._address, port)

    def command(
        self, spec: Json, words: Sequence[str | Path], over: Mapping[str, str] | None = None
    ) -> list[str | Path]:
        variables = {
            "PATH": f"{programs.tools()}:/usr/bin:/bin",
            "HOME": "/tmp",
            "LANG": "C.UTF-8",
            "POD_IP": self._address,
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(int(Port.KUBERNETES)),
            **self._provisions.variables(spec),
            **(over or {}),
        }
        variables.pop("LD_PRELOAD", None)  # It names a library of the image's.
        own = {"/tmp": self._tmp, str(images.DATA): self._data, str(cache.root()): cache.root()}
        line: list[str | Path] = [programs.tools() / "bwrap", "--clearenv", "--dev", "/dev"]
        for path in _FROM_THE_MACHINE:
            line += ["--ro-bind-try", path, path]
        line += ["--tmpfs", "/usr/local", "--ro-bind", HERE / "stand_ins", images.STAND_INS]
        for path, source in sorted((own | self._provisions.mounts(spec)).items()):
            line += ["--bind", source, path]
        for name, value in variables.items():
            line += ["--setenv", name, value]
        return [*line, "--chdir", spec.get("workingDir", "/tmp"), "--", *words]
