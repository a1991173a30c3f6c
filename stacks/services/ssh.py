"""Declares the SSH and SFTP servers from the config."""

import pulumi

from repot.components.services.ssh import Ssh, SshArgs
from repot.stacks.context import Context


def declare(context: Context, opts: pulumi.ResourceOptions) -> Ssh:
    return Ssh("ssh", SshArgs(site=context.site, home_claim=context.storage.home_claim), opts)
