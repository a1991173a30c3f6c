"""Every private name of Pulumi's SDK that repot uses. Any minor version may change them.

`pyproject.toml` therefore has an upper bound on the SDK, and a test checks each name here.
"""

from typing import Any

import pulumi
from pulumi import _types as sdk_types
from pulumi.runtime import resource
from pulumi.runtime._grpc_settings import _GRPC_CHANNEL_OPTIONS as GRPC_OPTIONS
from pulumi.runtime.proto import source_pb2

# `sdk_types` maps the Python names of a resource's inputs and outputs to those in state.
__all__ = [
    "GRPC_OPTIONS",
    "READ_STACK",
    "language_server_class",
    "register_transformation",
    "sdk_types",
    "select_mode",
    "silence_traces",
]

# A function of the engine's own provider. Unlike a stack reference, it can fail and be caught.
READ_STACK = "pulumi:pulumi:readStackOutputs"

# It is deprecated, but its successor runs in the engine, and replay has none.
register_transformation = pulumi.runtime.register_stack_transformation


def language_server_class() -> Any:
    """Return the class with which the Automation API hosts an inline program."""
    # The program never needs the Automation API, which is slow to load.
    from pulumi.automation._server import LanguageServer

    return LanguageServer


def select_mode() -> Any:
    """Return the argument with which a `Stack` opens an existing stack."""
    from pulumi.automation._stack import StackInitMode

    return StackInitMode.SELECT


def silence_traces() -> None:
    """Stop this process from sending stack traces and debug lines to the engine."""
    # These traces would be a third of every checkpoint, and name folders of this machine.
    resource._get_stack_trace = source_pb2.StackTrace
    # The SDK waits for the engine to take each such line, several for a resource. None is shown.
    pulumi.log.debug = lambda *_, **__: None
