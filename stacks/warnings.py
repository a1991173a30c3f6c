"""Warnings for the operator, which the driver tells from the engine's own by their prefix."""

import pulumi

from repot.model.outputs import WARNING_PREFIX


def warn(message: str) -> None:
    pulumi.log.warn(WARNING_PREFIX + message)
