"""What the driver tells the program of the running pools, as JSON in the environment."""

import os
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from repot.errors import RepotError
from repot.model.nodes import NODE_COUNTS_VARIABLE

T = TypeVar("T")


def told(variable: str, shape: type[T], example: str) -> T | None:
    """None under plain Pulumi, unless its user has set the variable."""
    if not (text := os.environ.get(variable)):
        return None
    try:
        return TypeAdapter(shape).validate_json(text)
    except ValidationError:
        raise RepotError(f"{variable} must be JSON such as {example}.") from None


def node_counts() -> dict[str, int]:
    return told(NODE_COUNTS_VARIABLE, dict[str, int], '{"user": 0}') or {}
