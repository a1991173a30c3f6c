"""The installed plugins that the config has a block for."""

from importlib import import_module

import pulumi

from repot.components.kit import Platform
from repot.components.kit.renames import add_renames
from repot.errors import RepotError
from repot.stacks.context import Context


def declare(context: Context, platform: Platform) -> dict[str, pulumi.Input[str]]:
    """Declare the plugins, and return the address of each that has one, by its key."""
    urls = {}
    for key, plugin in context.config.plugins.items():
        try:
            program = import_module(plugin.program)
            declare_own = program.declare
        except (ImportError, AttributeError) as error:
            raise RepotError(f"The plugin for `{key}` cannot be run: {error}.") from None
        add_renames(getattr(program, "RENAMES", ()))
        if (url := declare_own(getattr(context.config, key), platform)) is not None:
            urls[key] = url
    return urls
