"""The child process of `programs`. It forks for each connection that standard input hands it."""

import gc
import os
import runpy
import signal
import socket
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import grpc
from pulumi.automation._server import LanguageServer
from pulumi.runtime._grpc_settings import _GRPC_CHANNEL_OPTIONS
from pulumi.runtime.proto import language_pb2, language_pb2_grpc

from repot.config.overlay import PREFIX
from repot.engine.declaration import Declaration
from repot.engine.programs import Hosting
from repot.engine.recorder import record
from repot.engine.replay import Request
from repot.model.outputs import PLANNED_VARIABLE

# The program's entry point, and what nearly every run would otherwise load for itself.
PROGRAM = "repot.stacks"
PRELOADED = (
    "repot.stacks.program",
    "repot.stacks.services",
    "pulumi_kubernetes.apiextensions",
    "pulumi_kubernetes.apps.v1",
    "pulumi_kubernetes.core.v1",
    "pulumi_kubernetes.helm.v3",
    "pulumi_kubernetes.rbac.v1",
)


def replay(request: Request) -> Declaration:
    if isinstance(request.config, Path):
        return _replay_file(request, str(request.config))
    # A file with no name, so that its secrets cannot be left behind.
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(request.config)
        file.seek(0)
        return _replay_file(request, f"/dev/fd/{file.fileno()}")


def _replay_file(request: Request, path: str) -> Declaration:
    def program() -> None:
        os.environ[PLANNED_VARIABLE] = request.planned
        if not isinstance(request.config, Path):
            for name in [name for name in os.environ if name.startswith(PREFIX)]:
                del os.environ[name]
        _program()

    return record(program, request.stack, {"config": path}, request.answers)


def _program() -> None:
    runpy.run_module(PROGRAM, run_name="__main__")


class _Host(LanguageServer):
    def Run(self, request: Any, context: Any) -> Any:
        """A failure has been logged already, and the engine would say it once more."""
        result = super().Run(request, context)  # type: ignore[no-untyped-call]
        return language_pb2.RunResponse(bail=True) if result.error else result


def _host(driver: Connection) -> None:
    """As the Automation API hosts an inline program, but in a process of its own."""
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())  # What matters goes to the engine's log.
    server = grpc.server(ThreadPoolExecutor(4), options=_GRPC_CHANNEL_OPTIONS)
    language_pb2_grpc.add_LanguageRuntimeServicer_to_server(_Host(_program), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    driver.send(port)
    driver.poll(None)


def _answer(driver: Connection) -> None:
    request, folder, variables = driver.recv()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    if isinstance(request, Hosting):
        _host(driver)
        return
    try:
        driver.send(replay(request))
    except Exception as error:
        driver.send(error)


def main() -> None:
    gc.disable()  # Loading leaves no garbage, and a collection would make each fork copy it all.
    for module in PRELOADED:
        vars(import_module(module))  # The SDKs' modules load when first looked into.
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    control = socket.socket(fileno=os.dup(sys.stdin.fileno()))
    control.setblocking(True)
    while handed := socket.recv_fds(control, 1, 1)[1]:
        with Connection(handed[0]) as driver:
            if os.fork() == 0:
                try:
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    _answer(driver)
                finally:
                    os._exit(0)


if __name__ == "__main__":
    main()
