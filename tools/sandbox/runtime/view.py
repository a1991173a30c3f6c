"""The command line that runs a container's words with its own mounts and variables."""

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

    def __init__(self, api: Api, pod: Json, address: str, own: Path, claims: ClaimFolder) -> None:
        self._address, self._own, self._tmp = address, own, own / "tmp"
        self._provisions = Provisions(api, pod, address, own / "volumes", claims)
        self._tmp.mkdir(parents=True, exist_ok=True)
        self._tmp.chmod(0o1777)

    def container(self, spec: Json) -> images.Container:
        variables, scratch = (
            self._provisions.variables(spec),
            self._own / "containers" / spec["name"],
        )
        scratch.mkdir(parents=True, exist_ok=True)
        words = [*spec.get("command", ()), *spec.get("args", ())]
        return images.Container(
            image=spec["image"],
            words=[expanded(each, variables) for each in words],
            variables=variables,
            mounts=self._provisions.mounts(spec),
            address=self._address,
            port=next((each["containerPort"] for each in spec.get("ports", ())), None),
            scratch=scratch,
        )

    def command(
        self, spec: Json, words: images.Words, contents: images.Contents
    ) -> list[str | Path]:
        variables = {
            "HOME": "/tmp",
            "LANG": "C.UTF-8",
            "POD_IP": self._address,
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(int(Port.KUBERNETES)),
            **self._provisions.variables(spec),
            "PATH": f"{contents.programs}:/usr/bin:/bin",
            **contents.variables,
        }
        variables.pop("LD_PRELOAD", None)  # It names a library of the image's.
        line: list[str | Path] = [programs.tools() / "bwrap", "--clearenv"]
        if contents.user:
            line += ["--unshare-user", "--uid", str(contents.user), "--gid", str(contents.user)]
        line += self._mounting(spec, contents)
        for name, value in variables.items():
            line += ["--setenv", name, value]
        return [*line, "--chdir", spec.get("workingDir", "/tmp"), "--", *words]

    def _mounting(self, spec: Json, contents: images.Contents) -> list[str | Path]:
        mounts = self._provisions.mounts(spec)
        own = {"/tmp": self._tmp, str(cache.root()): cache.root(), **contents.folders}
        line: list[str | Path] = ["--dev", "/dev", "--chmod", "1777", "/dev/shm"]
        # bubblewrap would close these folders to other users, such as those that builds run as.
        for folder in sorted({Path(path).parent for path in (*own, *mounts)}):
            line += ["--perms", "0755", "--dir", folder]
        for path in _FROM_THE_MACHINE:
            line += ["--ro-bind-try", path, path]
        line += ["--tmpfs", "/usr/local"]
        line += ["--ro-bind", Path(__file__).with_name("stand_ins"), images.STAND_INS]
        for path, source in sorted({**own, **mounts}.items()):
            line += ["--bind", source, path]
        # These come last, since a mount inside one of them may need its folder to be made.
        closed = [it["mountPath"] for it in spec.get("volumeMounts", ()) if it.get("readOnly")]
        if spec.get("securityContext", {}).get("readOnlyRootFilesystem"):
            closed += {"/", "/tmp"} - mounts.keys()
        for path in closed:
            line += ["--remount-ro", path]
        return line
