"""The Pulumi program. It has one module for each stack, which turns config into arguments.

A project's `__main__.py` calls `run`, and can add resources of its own to each `Stack`.
"""

from repot.stacks.program import run
from repot.stacks.stack import Stack

__all__ = ["Stack", "run"]
