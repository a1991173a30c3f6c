"""The child process of `Replayer`: answers each pickled request on standard input."""

import os
import pickle
import runpy
import sys
from functools import partial
from importlib import import_module

from repot.engine.recorder import record
from repot.engine.replay import Request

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


def _program(request: Request) -> None:
    os.environ.clear()
    os.environ.update(request.environment)
    runpy.run_module(PROGRAM, run_name="__main__")


def main() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A stray print must not corrupt a reply.
    for module in PRELOADED:
        vars(import_module(module))  # The SDKs' modules load when first looked into.
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        request: Request = pickle.load(sys.stdin.buffer)
        config = {"config": request.config_path}
        try:
            reply: object = record(
                partial(_program, request), request.stack, config, request.answers
            )
        except Exception as error:
            reply = error
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    main()
