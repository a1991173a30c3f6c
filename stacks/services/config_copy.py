"""Declares the Secret that holds a copy of the config."""

import pulumi

from repot.components.services.config_copy import ConfigCopy, ConfigCopyArgs
from repot.stacks.context import Context


def declare(context: Context, opts: pulumi.ResourceOptions) -> ConfigCopy:
    args = ConfigCopyArgs(
        site=context.site,
        settings=context.config.revealed(),
        root_password=context.identity.root_password,
    )
    return ConfigCopy("config-copy", args, opts)
