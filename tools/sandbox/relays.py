"""Passes TCP connections on, from one local address to another."""

import asyncio
import ssl
from asyncio import StreamReader, StreamWriter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from tools.sandbox.servers import in_background

Place = tuple[str, int] | Path  # An address and a port, or a Unix socket.
Target = Callable[[], Place | None]  # Asked at each connection.


class Relays:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._servers: dict[Place, asyncio.Server] = {}
        self._tasks: set[object] = set()  # asyncio holds only weak references.
        in_background(self._loop.run_forever)

    def open(
        self,
        place: Place,
        target: Target,
        tls: ssl.SSLContext | None = None,
        serving: ssl.SSLContext | None = None,
    ) -> None:
        """Listen at a place, unless it is open already. `tls` is for the onward connection."""
        if place not in self._servers:
            listening = _listen(place, partial(self._serve, target, tls), serving)
            self._servers[place] = asyncio.run_coroutine_threadsafe(listening, self._loop).result()

    async def _serve(
        self, target: Target, tls: ssl.SSLContext | None, reader: StreamReader, writer: StreamWriter
    ) -> None:
        self._tasks.add(asyncio.current_task())
        with suppress(OSError):
            if place := target():
                answers, onward = await _connect(place, tls)
                await asyncio.gather(copy(reader, onward), copy(answers, writer))
        writer.close()
        self._tasks.discard(asyncio.current_task())


def unverified() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def serving(chain: Path) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(chain)
    return context


async def copy(source: StreamReader, sink: StreamWriter) -> None:
    with suppress(OSError):
        while data := await source.read(1 << 16):
            if sink.is_closing():
                break
            sink.write(data)
            await sink.drain()
    sink.close()


async def _listen(
    place: Place,
    serve: Callable[[StreamReader, StreamWriter], Awaitable[None]],
    tls: ssl.SSLContext | None,
) -> asyncio.Server:
    if isinstance(place, Path):
        return await asyncio.start_unix_server(serve, place)
    return await asyncio.start_server(serve, *place, ssl=tls)


async def _connect(place: Place, tls: ssl.SSLContext | None) -> tuple[StreamReader, StreamWriter]:
    if isinstance(place, Path):
        return await asyncio.open_unix_connection(place)
    return await asyncio.open_connection(*place, ssl=tls)
