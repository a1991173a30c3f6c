"""The HTTPS proxy that leads real host names to the loopback servers, and refuses all others."""

import asyncio
import logging
import ssl
from asyncio import StreamReader, StreamWriter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from tools.sandbox.authority import Authority
from tools.sandbox.relays import copy
from tools.sandbox.servers import in_background

CA_VARIABLES = (
    "SSL_CERT_FILE",
    "AWS_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Route:
    hosts: str  # A shell pattern.
    port: int
    own_tls: bool = False  # Otherwise the gateway ends TLS, with a certificate that clients trust.
    onward_tls: ssl.SSLContext | None = None  # For a server that must then be reached by TLS.


class Gateway:
    def __init__(self, directory: Path, routes: Sequence[Route]) -> None:
        self._authority = Authority(directory, "Sandbox")
        self._routes = routes  # The first match wins.
        self._tasks: set[object] = set()  # asyncio holds only weak references.

    def start(self, port: int) -> dict[str, str]:
        """Listen, and return the variables that lead a client here."""
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", port))
        in_background(loop.run_forever)
        address = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        return {
            **dict.fromkeys(("HTTPS_PROXY", "https_proxy"), address),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost"),
            **dict.fromkeys(CA_VARIABLES, str(self._authority.file)),
        }

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        self._tasks.add(asyncio.current_task())
        try:
            with suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError):
                await self._connect(reader, writer)
        finally:
            writer.close()
            self._tasks.discard(asyncio.current_task())

    async def _connect(self, reader: StreamReader, writer: StreamWriter) -> None:
        method, target, _ = (await reader.readuntil(b"\r\n\r\n")).decode().split(" ", 2)
        host = target.lower().removesuffix(":443")
        route = next((route for route in self._routes if fnmatch(host, route.hosts)), None)
        if method != "CONNECT" or route is None:
            log.warning("the gateway has no route to %s", target)
            writer.write(b"HTTP/1.1 502 No such host in the sandbox\r\nContent-Length: 0\r\n\r\n")
            return
        server_reader, server_writer = await asyncio.open_connection(
            "127.0.0.1", route.port, ssl=route.onward_tls
        )
        try:
            context = None if route.own_tls else self._authority.context(host)
            writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            if context:
                await writer.start_tls(context)
            await asyncio.gather(copy(reader, server_writer), copy(server_reader, writer))
        finally:
            server_writer.close()
