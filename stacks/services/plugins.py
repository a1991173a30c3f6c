"""The installed plugins that the config has a block for."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

import pulumi

from repot.components.kit import Platform
from repot.components.kit.renames import add_renames
from repot.errors import RepotError
from repot.stacks.context import Context


def programs(context: Context) -> dict[str, Callable[[Platform], pulumi.Input[str] | None]]:
    """Return the function that declares each plugin with its block, by the block's key."""
    found: dict[str, Callable[[Platform], pulumi.Input[str] | None]] = {}
    for key, plugin in context.config.plugins.items():
        try:
            program = import_module(plugin.program)
            declare_own = program.declare
        except (ImportError, AttributeError) as error:
            raise RepotError(f"The plugin for `{key}` cannot be run: {error}.") from None
        add_renames(getattr(program, "RENAMES", ()))
        found[key] = partial(declare_own, getattr(context.config, key))
    return found
