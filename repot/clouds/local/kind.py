"""Asks `kind` and `docker` about the clusters on this machine. It changes nothing."""

import os
import shutil
import subprocess

from repot.errors import RefusedError, RepotError
from repot.model.clouds import kind
from repot.model.properties import Properties, reveal

_SECONDS = 60
_RESOURCES = "{{.Architecture}} {{.NCPU}} {{.MemTotal}}"


def require_engine() -> None:
    for program, source in (("docker", "docs.docker.com"), ("kind", "kind.sigs.k8s.io")):
        if not shutil.which(program):
            raise RepotError(f"Provider local needs `{program}` on the PATH. See https://{source}.")
    _run("Docker does not answer. Start it", "docker", "info", "--format", "{{.ServerVersion}}")


def engine_resources() -> tuple[str, int, int]:
    """Return the architecture, the cores and the bytes of memory that Docker has."""
    said = _run("Docker does not answer", "docker", "info", "--format", _RESOURCES).split()
    if len(said) != 3 or not "".join(said[1:]).isdecimal():
        raise RepotError("Docker does not say how many cores and how much memory it has.")
    return said[0], int(said[1]), int(said[2])


def exists(cluster: str = kind.CLUSTER) -> bool:
    return cluster in _run("kind cannot list its clusters", "kind", "get", "clusters").splitlines()


def describe(cluster: str = kind.CLUSTER) -> str:
    """Return what the cluster's own command would print."""
    failure = (
        f"The kind cluster {cluster} does not answer. "
        f"If it is stopped, run `docker start {cluster}-control-plane`"
    )
    return _run(failure, "/bin/sh", "-c", kind.DESCRIBE, cluster=cluster).removesuffix("\n")


def is_there(outputs: Properties) -> bool:
    """Return whether the cluster stack's own one is. Refuses another that has taken its name."""
    if not exists():
        return False
    ours = reveal(outputs.get("kubeconfig"))
    theirs = ours and kind.kubeconfig_in(describe())
    if ours and kind.authority_digest(ours) != kind.authority_digest(theirs):
        raise RefusedError(
            f"The kind cluster {kind.CLUSTER} here is not the one that this deployment made. "
            "Run repot on the machine, and with the Docker context, that has that one."
        )
    return True


def _run(failure: str, *command: str, cluster: str = kind.CLUSTER) -> str:
    try:
        done = subprocess.run(
            command,
            env=os.environ | kind.variables(cluster),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise RepotError(f"{failure}. There was no answer in {_SECONDS} seconds.") from None
    except OSError as error:
        raise RepotError(f"`{command[0]}` cannot be run: {error.strerror}.") from None
    if done.returncode:
        raise RepotError(f"{failure}. {done.stderr.strip()}")
    return done.stdout
