"""The `storage` block, which sets the kind and sizes of the shared file systems."""

from typing import Literal

from repot.config.base import ObjectName, Section, Size


class Storage(Section):
    # `Config` makes it efs on AWS.
    type: Literal["nfs", "efs", "cephfs"] = "nfs"
    conda_store: Size = "200Gi"
    shared_filesystem: Size = "200Gi"


class Ceph(Section):
    storage_class_name: ObjectName | None = None
