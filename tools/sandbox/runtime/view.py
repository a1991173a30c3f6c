"""The command line that runs a container's words with its own mounts and variables."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tools.sandbox.control_plane import Api, Json
from tools.sandbox.runtime import images, programs
from tools.sandbox.runtime.volumes import ClaimFolder, Provisions, expanded
from tools.sandbox.settings import Port
from tools.toolchain import cache

_FROM_THE_MACHINE = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib64", "/proc"),
    *(f"/etc/{each}" for each in ("hosts", "nsswitch.conf", "passwd", "group", "ssl")),
    *(f"/etc/{each}" for each in ("alternatives", "ld.so.cache")),
)


class View:
    """The files and variables that one pod's containers see."""

    def __init__(
        self, api: Api, pod: Json, address: str, directory: Path, claims: ClaimFolder
    ) -> None:
        self._address, self._data = address, directory / "data"
        own = directory / "pods" / pod["metadata"]["uid"]
        self._provisions = Provisions(api, pod, own / "volumes", claims)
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
        self,
        spec: Json,
        words: Sequence[str | Path],
        over: Mapping[str, str] | None = None,
        binds: Mapping[str, Path] | None = None,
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
        line += [
            "--tmpfs",
            "/usr/local",
            "--ro-bind",
            Path(__file__).with_name("stand_ins"),
            images.STAND_INS,
        ]
        for path, source in sorted(
            {**own, **(binds or {}), **self._provisions.mounts(spec)}.items()
        ):
            line += ["--bind", source, path]
        for name, value in variables.items():
            line += ["--setenv", name, value]
        return [*line, "--chdir", spec.get("workingDir", "/tmp"), "--", *words]
