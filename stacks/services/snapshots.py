"""Daily snapshots of the platform's disks, on a cloud that has them."""

import pulumi

from repot.components.services.backup import DiskSnapshots, DiskSnapshotsArgs
from repot.model.clouds.registry import PROVIDERS
from repot.stacks.context import Context


def declare(context: Context, opts: pulumi.ResourceOptions) -> None:
    if driver := PROVIDERS[context.config.provider].disk_driver:
        DiskSnapshots("snapshots", DiskSnapshotsArgs(site=context.site, driver=driver), opts)
