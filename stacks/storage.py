"""The shared file system, the claim through which pods mount home directories, and buckets."""

import math

import pulumi

from repot.components.kit.quantities import gibibytes
from repot.components.storage.ceph import Ceph, CephArgs
from repot.components.storage.home import Home, HomeArgs
from repot.model.outputs import StorageOutputs
from repot.stacks.context import Context
from repot.stacks.object_storage import with_buckets
from repot.stacks.saved import volume_size
from repot.stacks.warnings import warn


def declare(context: Context) -> StorageOutputs:
    opts = pulumi.ResourceOptions(providers=[context.kubernetes])
    storage = context.config.storage
    shared_class = _declare_ceph(context, opts) if storage.type == "cephfs" else None
    args = HomeArgs(
        site=context.site,
        size=volume_size(storage.shared_filesystem, context.quirks.home_size),
        server=context.cloud.declare_file_system(context),
        shared_class=shared_class,
    )
    home = Home("home", args, opts)
    outputs = StorageOutputs(home_claim=home.claim_name, shared_storage_class=shared_class)
    return with_buckets(context, outputs)


def _declare_ceph(context: Context, opts: pulumi.ResourceOptions) -> pulumi.Output[str]:
    storage, disk_class = context.config.storage, context.config.ceph.storage_class_name
    if context.adoption and disk_class:
        warn("Nebari ignored `ceph.storage_class_name`, and Ceph's disks cannot move. Remove it.")
    needed = gibibytes(storage.shared_filesystem, storage.conda_store)
    running = context.quirks.ceph_disk_size
    is_enough = running and gibibytes(running) > needed - 0.001  # Nebari adds them as floats.
    args = CephArgs(
        site=context.site,
        disk_size=str(running) if is_enough else f"{math.ceil(needed)}Gi",
        disk_class=None if context.adoption else disk_class,
    )
    return Ceph("ceph", args, opts).storage_class
