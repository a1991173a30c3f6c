"""Start a program or a small HTTP server. None is stopped: all end with the PID namespace."""

import json
import os
import signal
import ssl
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import psutil

from tools.toolchain import ToolError

START_SECONDS = 600


class Daemon:
    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        cwd: Path,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                command,
                cwd=cwd,
                env={**os.environ, **(environment or {})},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def kill(self) -> None:
        """With all that it has started."""
        self.process.send_signal(signal.SIGSTOP)  # So that it starts nothing more meanwhile.
        with suppress(psutil.NoSuchProcess):
            for each in reversed(psutil.Process(self.process.pid).children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        self.process.kill()
        self.process.wait()

    def wait_until(self, check: Callable[[], object], seconds_between: float = 0.2) -> None:
        """Wait until `check` stops failing, for as long as the program lives."""
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                check()
                return
            except (OSError, httpx.HTTPError):
                time.sleep(seconds_between)
        said = self._log.read_text(errors="replace")[-2000:]
        raise ToolError(f"{self._log.stem} did not start. Its log ends:\n{said}")


def in_background(target: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=target, args=arguments, daemon=True).start()


@dataclass(frozen=True)
class Reply:
    body: bytes
    media_type: str
    digest: str | None = None

    @staticmethod
    def json(data: object) -> "Reply":
        return Reply(json.dumps(data).encode(), "application/json")


def http_server(
    answer: Callable[[str, str, bytes], Reply | None], tls: ssl.SSLContext | None = None
) -> int:
    """Serve `answer(host, path, body)` on loopback, and return the port."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = answer(self.headers["Host"].removesuffix(":443"), self.path, body)
            if reply is None:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", reply.media_type)
            self.send_header("Content-Length", str(len(reply.body)))
            if reply.digest:
                self.send_header("Docker-Content-Digest", reply.digest)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(reply.body)

        do_HEAD = do_POST = do_GET

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    in_background(server.serve_forever)
    return server.server_port
