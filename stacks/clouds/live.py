"""What the driver tells the program of the running pools, as JSON in the environment."""

import os
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from repot.errors import RepotError
from repot.model.nodes import NODE_COUNTS_VARIABLE, RUNNING_VERSION_VARIABLE, version_numbers
from repot.stacks.warnings import warn

T = TypeVar("T")


def driver_variable(variable: str, shape: type[T], example: str) -> T | None:
    """Read a variable that the driver has set.

    Under plain Pulumi it is None, unless its user has set it.
    """
    if not (text := os.environ.get(variable)):
        return None
    try:
        return TypeAdapter(shape).validate_json(text)
    except ValidationError:
        raise RepotError(f"{variable} must be JSON such as {example}.") from None


def node_counts() -> dict[str, int]:
    return driver_variable(NODE_COUNTS_VARIABLE, dict[str, int], '{"user": 0}') or {}


def at_least_running(version: str) -> str:
    """Return this version, or the running one if that is later.

    A cloud may upgrade a cluster by itself, and none can go back.
    """
    running = os.environ.get(RUNNING_VERSION_VARIABLE, "")
    wanted = version_numbers(version)
    if version_numbers(running)[: len(wanted)] <= wanted:
        return version
    warn(
        f"The cluster runs Kubernetes {running}, and stays on it, though the config has {version}. "
        "`repot upgrade kubernetes` brings the rest in line."
    )
    return running
