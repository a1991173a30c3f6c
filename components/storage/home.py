"""The one volume that holds every user's home directory and every group's shared one."""

from dataclasses import dataclass

import pulumi

from repot.components.kit import (
    NFS_PORTS,
    Component,
    DataVolume,
    DataVolumeArgs,
    Exposure,
    NfsShare,
    NfsShareArgs,
    Site,
    Workload,
    WorkloadArgs,
    claim_volume,
    nfs_container,
)

HOME_DATA = "every user's home directory, and the shared directories"
_SERVER = "nfs-server-nfs"
_EXPORTED = "nfs-export-fast"


@dataclass(frozen=True, kw_only=True)
class HomeArgs:
    """The arguments of `Home`."""

    site: Site
    size: pulumi.Input[str]
    # An NFS server's address. With none, a server runs in the cluster.
    server: pulumi.Input[str] | None = None
    shared_class: pulumi.Input[str] | None = None  # Such as CephFS's, in place of NFS.


class Home(Component):
    """The volume of all home and shared directories, and the claim through which pods mount it."""

    def __init__(
        self, name: str, args: HomeArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:storage:Home", name, opts)
        claim = f"jupyterhub-{args.site.namespace}-share"
        if args.shared_class is None:
            self.claim_name = self._on_nfs(name, claim, args)
        else:
            volume = DataVolumeArgs(
                site=args.site,
                claim_name=claim,
                size=args.size,
                holds=HOME_DATA,
                shared_class=args.shared_class,
            )
            self.claim_name = DataVolume(name, volume, self.child()).claim_name
        self.register_outputs({"claim_name": self.claim_name})

    def _on_nfs(self, name: str, claim: str, args: HomeArgs) -> pulumi.Output[str]:
        server = args.server
        if server is None:
            own = NfsServerArgs(site=args.site, size=args.size, volume_name=claim)
            server = NfsServer(self.part("server"), own, self.child()).address
        share = NfsShareArgs(
            site=args.site, name=claim, server=server, size=args.size, holds=HOME_DATA
        )
        return NfsShare(name, share, self.child()).claim_name


@dataclass(frozen=True, kw_only=True)
class NfsServerArgs:
    """The arguments of `NfsServer`."""

    site: Site
    size: pulumi.Input[str]
    volume_name: str | None = None  # Of the NFS volume that leads to this server.


class NfsServer(Component):
    """An NFS server that exports one disk of the cluster's default storage class."""

    def __init__(
        self, name: str, args: NfsServerArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:storage:NfsServer", name, opts)
        disk = DataVolume(
            name,
            DataVolumeArgs(
                site=args.site, claim_name=f"{_SERVER}-storage", size=args.size, holds=HOME_DATA
            ),
            self.child(),
        )
        labels = {"role": _SERVER}
        workload = Workload(
            name,
            WorkloadArgs(
                site=args.site,
                name=_SERVER,
                selector=labels,
                labels=labels,
                containers=[nfs_container(args.site, _EXPORTED)],
                volumes=[claim_volume(_EXPORTED, disk.claim_name)],
                services={
                    "nfs": Exposure(name=_SERVER, ports=NFS_PORTS, nfs_volume=args.volume_name)
                },
                has_disk=True,
            ),
            self.child(),
        )
        # Nodes mount it themselves, and cannot resolve the cluster's own names.
        self.address = workload.cluster_ip("nfs")
        self.register_outputs({"address": self.address})
