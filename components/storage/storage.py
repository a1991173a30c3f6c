"""The stage `storage`: the volume of home directories, what serves it, and any buckets."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pulumi

from repot.components.kit import Site
from repot.components.kit.stage import Stage
from repot.components.storage.buckets import Buckets, BucketsArgs
from repot.components.storage.ceph import Ceph, CephArgs, CephSettings
from repot.components.storage.efs import Efs, EfsArgs
from repot.components.storage.home import Home, HomeArgs
from repot.model.buckets import BUCKETS


@dataclass(frozen=True, kw_only=True)
class StorageArgs:
    """The arguments of `Storage`.

    With none of `efs`, `ceph` and `nfs_server`, an NFS server runs in the cluster, on one disk.
    """

    site: Site = field(default_factory=Site)
    """Where the claim is made."""

    size: pulumi.Input[str] = "200Gi"
    """The size of the volume, as a Kubernetes quantity. It can grow, but not shrink."""

    efs: EfsArgs | None = None
    """An Elastic File System to make for the volume."""

    ceph: CephSettings | None = None
    """A Ceph file system to run for the volume."""

    nfs_server: pulumi.Input[str] | None = None
    """The address of an NFS server that exists already, and that exports `/`."""

    buckets: BucketsArgs | None = None
    """Buckets to make for conda-store and Loki, in place of MinIO."""


class Storage(Stage):
    """The protected volume that holds every user's home directory and the shared ones."""

    home_claim: pulumi.Output[str]
    """The name of the claim through which pods mount it."""

    shared_storage_class: pulumi.Output[str] | None = None
    """With Ceph, the storage class for `CondaStoreSettings.shared_class`."""

    bucket_names: Mapping[str, pulumi.Output[str]]
    """The names of the buckets that were asked for, once they exist."""

    efs: Efs | None = None
    """The Elastic File System, if there is one."""

    def __init__(
        self, name: str, args: StorageArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        if sum(choice is not None for choice in (args.efs, args.ceph, args.nfs_server)) > 1:
            raise pulumi.RunError("Give `StorageArgs` only one of `efs`, `ceph` and `nfs_server`.")
        super().__init__("storage", name, args, opts)
        if args.ceph:
            ceph = CephArgs(site=args.site, **vars(args.ceph))
            self.shared_storage_class = Ceph(self.part("ceph"), ceph, self.child()).storage_class
        if args.efs:
            self.efs = Efs(self.part("efs"), args.efs, self.child())
        home = HomeArgs(
            site=args.site,
            size=args.size,
            server=self.efs.address if self.efs else args.nfs_server,
            shared_class=self.shared_storage_class,
        )
        self.home_claim = Home(self.part("home"), home, self.child()).claim_name
        self.bucket_names = {}
        if args.buckets:
            self.bucket_names = Buckets(self.part(BUCKETS), args.buckets, self.child()).names
        self.register_outputs(
            {
                "home_claim": self.home_claim,
                "shared_storage_class": self.shared_storage_class,
                "bucket_names": self.bucket_names,
            }
        )
