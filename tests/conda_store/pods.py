"""Runs declared pods as processes, with their own mounts, users and variables. It needs root."""

import ctypes
import itertools
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psutil

from tools.sandbox.databases import programs as databases
from tools.sandbox.runtime import programs
from tools.sandbox.servers import Daemon
from tools.toolchain import cache

_NEW_NETWORK = 0x40000000
_FROM_THE_MACHINE = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/passwd", "/etc/group")


@contextmanager
def only_loopback():
    """Move this thread, and all that it starts, into a network that leads nowhere."""
    libc = ctypes.CDLL(None, use_errno=True)
    with Path("/proc/thread-self/ns/net").open() as former:
        if libc.unshare(_NEW_NETWORK):
            raise OSError(ctypes.get_errno(), "A network namespace needs root.")
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            libc.setns(former.fileno(), _NEW_NETWORK)


def _programs_of(image):
    if "conda-store" in image:
        tools = programs.conda_store()
        return f"{tools}:{(tools / 'python').resolve().parent}"
    if "postgres" in image:
        return databases.postgres(11 if ":11." in image else 18)
    return programs.current_tools() if "valkey" in image else databases.restic()


class Pods:
    """The claims, ConfigMaps, Secrets and host names of one namespace, and its running pods."""

    def __init__(self, folder, addresses):
        self.folder, self.texts, self.claims = folder, {}, {}
        self._logs, self._numbers = {}, itertools.count()
        lines = (f"{address} {name}\n" for name, address in addresses.items())
        (folder / "hosts").write_text("".join(lines))

    def disk(self, claim):
        if claim not in self.claims:
            self.claims[claim] = self._new_folder()
        return self.claims[claim]

    def start(self, pod, check):
        """Start a pod's first container, and wait until `check` stops failing."""
        return self.start_program(self._command(pod, pod["containers"][0], {}), check)

    def start_program(self, command, check):
        log = self._new_folder() / "log"
        daemon = Daemon(command, log, self.folder)
        self._logs[daemon] = log
        daemon.wait_until(check)
        return daemon

    def run(self, pod):
        """Run a pod's containers in turn. Return the first that fails, or else the last."""
        scratch = {}
        for container in (*pod.get("initContainers", ()), *pod["containers"]):
            command = self._command(pod, container, scratch)
            ended = subprocess.run(command, capture_output=True, text=True, check=False)
            if ended.returncode:
                break
        return ended

    def stop(self):
        for daemon in list(self._logs):
            self.end(daemon)

    def end(self, daemon):
        """End a program, and wait until all its processes have let go of their ports."""
        print(self._logs.pop(daemon).read_text(errors="replace")[-5000:])  # pytest shows it.
        if daemon.process.poll() is None:
            children = psutil.Process(daemon.process.pid).children(recursive=True)
            daemon.kill()
            psutil.wait_procs(children, timeout=10)

    def _command(self, pod, container, scratch):
        line = [programs.tools() / "bwrap", "--clearenv", "--unshare-pid", "--die-with-parent"]
        line += ["--dev", "/dev", "--proc", "/proc", "--dir", "/etc", "--chdir", "/tmp"]
        for path in ("/tmp", "/dev/shm"):
            line += ["--perms", "1777", "--tmpfs", path]
        for path in [*reversed(cache.root().parents)][1:]:
            line += ["--perms", "755", "--dir", path]
        for path in (*_FROM_THE_MACHINE, cache.root()):
            line += ["--ro-bind-try", path, path]
        line += ["--ro-bind", self.folder / "hosts", "/etc/hosts"]
        volumes = {volume["name"]: volume for volume in pod.get("volumes", ())}
        for mount in container.get("volumeMounts", ()):
            if mount["name"] not in scratch:
                scratch[mount["name"]] = self._source(volumes[mount["name"]])
            source = scratch[mount["name"]] / mount.get("subPath", "")
            source.mkdir(exist_ok=True)
            line += ["--perms", "755", "--dir", mount["mountPath"]]
            line += ["--ro-bind" if mount.get("readOnly") else "--bind", source, mount["mountPath"]]
        for name, value in self._variables(container).items():
            line += ["--setenv", name, value]
        security = pod.get("securityContext", {}) | container.get("securityContext", {})
        user = security.get("runAsUser", 0)
        identity = [f"--reuid={user}", f"--regid={security.get('runAsGroup', user)}"]
        words = (*container.get("command", ()), *container.get("args", ()))
        line += ["--", shutil.which("setpriv"), *identity, "--clear-groups", "--"]
        return [*line, *(word.replace("$$", "$") for word in words)]

    def _variables(self, container):
        found = {"PATH": f"{_programs_of(container['image'])}:/usr/bin:/bin", "HOME": "/tmp"}
        for source in container.get("envFrom", ()):
            found |= self.texts[source["secretRef"]["name"]]
        for variable in container.get("env", ()):
            if key := variable.get("valueFrom", {}).get("secretKeyRef"):
                found[variable["name"]] = self.texts[key["name"]][key["key"]]
            else:
                found[variable["name"]] = variable.get("value", "")
        return found

    def _source(self, volume):
        if claim := volume.get("persistentVolumeClaim"):
            return self.disk(claim["claimName"])
        folder = self._new_folder()
        source = volume.get("secret") or volume.get("configMap") or {}
        for name, text in self.texts.get(source.get("secretName", source.get("name")), {}).items():
            (folder / name).write_text(text)
            (folder / name).chmod(int(source.get("defaultMode", 0o644)))
        folder.chmod(0o755 if source else 0o777)
        return folder

    def _new_folder(self):
        folder = self.folder / str(next(self._numbers))
        folder.mkdir()
        folder.chmod(0o755)
        return folder
