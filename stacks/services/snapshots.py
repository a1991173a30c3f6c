"""Daily snapshots of the platform's disks, on a cloud that has them."""

import pulumi

from repot.components.services.backup import DiskSnapshots, DiskSnapshotsArgs
from repot.model.snapshots import DISK_DRIVERS
from repot.stacks.context import Context


def declare(context: Context, opts: pulumi.ResourceOptions) -> None:
    if driver := DISK_DRIVERS.get(context.config.provider):
        DiskSnapshots("snapshots", DiskSnapshotsArgs(site=context.site, driver=driver), opts)
