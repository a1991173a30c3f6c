"""Asks a server whether it is ready, as its container says to."""

import socket
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import httpx

from tools.sandbox.control_plane import Json

InContainer = Callable[[Sequence[str]], Sequence[str | Path]]

_http = httpx.Client(timeout=30, trust_env=False, verify=False)


def require_ready(container: Json, place: tuple[str, int], inside: InContainer) -> None:
    """Raise unless a server passes its readiness probe or, with none, listens at this place."""
    host, probe = place[0], container.get("readinessProbe", {})
    if action := probe.get("tcpSocket"):
        socket.create_connection((host, _number(container, action["port"]))).close()
    elif action := probe.get("httpGet"):
        url = f"{action['scheme']}://{host}:{_number(container, action['port'])}{action['path']}"
        if (answer := _http.get(url)).is_error:
            answer.raise_for_status()
    elif action := probe.get("exec"):
        # A pod here has no loopback of its own.
        words = [each.replace("127.0.0.1", host) for each in action["command"]]
        if subprocess.run(inside(words), capture_output=True).returncode:
            raise ConnectionError
    else:
        socket.create_connection(place).close()


def _number(container: Json, port: int | str) -> int:
    named = {each.get("name"): each["containerPort"] for each in container.get("ports", ())}
    return int(named.get(port, port))
