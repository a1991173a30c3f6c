"""The child process of `Replayer`: answers each pickled request on standard input."""

import os
import pickle
import runpy
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from repot.config.overlay import PREFIX
from repot.engine.declaration import Declaration
from repot.engine.recorder import record
from repot.engine.replay import Request
from repot.model.outputs import PLANNED_VARIABLE

# The program's entry point, and what nearly every stack would otherwise load for itself.
PROGRAM = "repot.stacks"
PRELOADED = (
    "repot.stacks.program",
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
        runpy.run_module(PROGRAM, run_name="__main__")

    return record(program, request.stack, {"config": path}, request.answers)


def main() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A stray print must not corrupt a reply.
    for module in PRELOADED:
        vars(import_module(module))  # The SDKs' modules load when first looked into.
    with suppress(EOFError):
        while True:
            request: Request = pickle.load(sys.stdin.buffer)
            try:
                reply: object = replay(request)
            except Exception as error:
                reply = error
            pickle.dump(reply, replies)
            replies.flush()


if __name__ == "__main__":
    main()
