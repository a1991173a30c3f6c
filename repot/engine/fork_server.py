"""The child process of `fork_client`. It forks for each connection that standard input hands it."""

import gc
import os
import runpy
import signal
import socket
import sys
import tempfile
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import grpc
from pulumi.runtime.proto import language_pb2, language_pb2_grpc

from repot.config.overlay import PREFIX
from repot.config.release import NEWEST_VERSIONS
from repot.config.root import parse_config
from repot.engine.declaration import Declaration
from repot.engine.fork_client import Hosting
from repot.engine.garbage_collection import reduce_garbage_collection
from repot.engine.recorder import record
from repot.engine.replay import Request
from repot.model.outputs import PLANNED_VARIABLE
from repot.model.pulumi_internals import GRPC_OPTIONS, language_server_class, silence_traces
from repot.model.stages import PROJECT, STAGES

# The program's entry point, and what nearly every run would otherwise load for itself.
PROGRAM = "repot.stacks"
PRELOADED = (
    "repot.stacks.program",
    *(f"repot.stacks.{stage}" for stage in STAGES),
    "pulumi_keycloak.authentication",
    "pulumi_keycloak.openid",
    "pulumi_kubernetes.admissionregistration.v1",
    "pulumi_kubernetes.apiextensions",
    "pulumi_kubernetes.apps.v1",
    "pulumi_kubernetes.batch.v1",
    "pulumi_kubernetes.core.v1",
    "pulumi_kubernetes.helm.v3",
    "pulumi_kubernetes.networking.v1",
    "pulumi_kubernetes.rbac.v1",
    "pulumi_kubernetes.storage.v1",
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
        _program(request.program)

    settings = {**request.settings, f"{PROJECT}:config": path}
    if not isinstance(request.config, Path):  # Such a config has its secrets in it.
        settings.pop(f"{PROJECT}:secrets", None)
    return record(program, request.stack, settings, request.answers)


def _program(own: Path | None) -> None:
    if own is None:
        runpy.run_module(PROGRAM, run_name="__main__")
        return
    os.chdir(own)  # As under Pulumi's own language host.
    sys.path.insert(0, str(own))
    runpy.run_path(str(own / "__main__.py"), run_name="__main__")


class _Host(language_server_class()):  # type: ignore[misc]
    def Run(self, request: Any, context: Any) -> Any:
        """Run the program.

        A failure has been logged already, so the engine is told not to repeat it.
        """
        result = super().Run(request, context)
        return language_pb2.RunResponse(bail=True) if result.error else result


def _host(driver: Connection, own: Path | None) -> None:
    """Host the program as the Automation API hosts an inline one, but in a process of its own."""
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())  # What matters goes to the engine's log.
    server = grpc.server(ThreadPoolExecutor(4), options=GRPC_OPTIONS)
    language_pb2_grpc.add_LanguageRuntimeServicer_to_server(_Host(partial(_program, own)), server)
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
        _host(driver, request.program)
        return
    try:
        driver.send(replay(request))
    except Exception as error:
        driver.send(error)


def preload(modules: Iterable[str]) -> None:
    """Import modules here, so that no fork has to."""
    # An SDK warns of each deprecated resource as it loads, whether or not that is used.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        for module in modules:
            hasattr(import_module(module), "Any")  # Its modules load only when asked for a name.


def warm_up(provider: str = "") -> None:
    """Do in this process what each fork would otherwise repeat, for a cloud's SDK too if named."""
    reduce_garbage_collection()
    preload(PRELOADED)
    if provider:
        with suppress(ImportError):  # The fork that needs it says so.
            preload(getattr(import_module(f"{PROGRAM}.clouds.{provider}"), "PRELOADED", ()))
    # pydantic builds each validator when it is first used.
    parse_config({"project_name": "any", "nebari_version": NEWEST_VERSIONS[0]})
    silence_traces()
    gc.freeze()  # Or a collection would make each fork copy all of it.


def main() -> None:
    warm_up(sys.argv[1])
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
