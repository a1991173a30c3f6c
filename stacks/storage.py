"""The shared file system, the claim through which pods mount home directories, and buckets."""

import pulumi

from repot.components.storage.home import Home, HomeArgs
from repot.config.quirks import HOME_SIZE
from repot.model.outputs import StorageOutputs
from repot.stacks.context import Context
from repot.stacks.object_storage import with_buckets
from repot.stacks.saved import volume_size


def declare(context: Context) -> StorageOutputs:
    args = HomeArgs(
        site=context.site,
        size=volume_size(context, HOME_SIZE, context.config.storage.shared_filesystem),
        server=context.cloud.declare_file_system(context),
    )
    home = Home("home", args, pulumi.ResourceOptions(providers=[context.kubernetes]))
    return with_buckets(context, StorageOutputs(home_claim=home.claim_name))
