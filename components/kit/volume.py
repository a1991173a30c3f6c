"""Volumes that hold data."""

from dataclasses import dataclass

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit.component import Component
from repot.components.kit.inputs import applied
from repot.components.kit.quantities import canonical_quantity
from repot.components.kit.site import Site
from repot.components.kit.workload import NOT_AWAITED, Container, Mount, Port

NFS_PORTS = (Port("nfs", 2049), Port("mountd", 20048), Port("rpcbind", 111))


@dataclass(frozen=True, kw_only=True)
class DataVolumeArgs:
    """The arguments of `DataVolume`."""

    site: Site
    """Where the claim is made."""
    claim_name: str
    """The claim's name."""
    size: pulumi.Input[str]
    """A Kubernetes quantity, such as 10Gi."""
    holds: str
    """What the data is, in the words that a refusal shows."""
    shared_class: pulumi.Input[str] | None = None
    """A storage class whose volumes any number of pods can mount. With none, it is a plain disk."""


class DataVolume(Component):
    """A disk that no ordinary update can delete."""

    claim: k8s.core.v1.PersistentVolumeClaim
    """The protected claim."""
    claim_name: pulumi.Output[str]
    """The claim's name. Whatever uses it is deployed after the claim."""

    def __init__(
        self, name: str, args: DataVolumeArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:kit:DataVolume", name, opts)
        kind = (
            {"accessModes": ["ReadWriteOnce"]}
            if args.shared_class is None
            else {"accessModes": ["ReadWriteMany"], "storageClassName": args.shared_class}
        )
        # The claim may stay unbound until a pod mounts it.
        self.claim = k8s.core.v1.PersistentVolumeClaim(
            name,
            metadata=args.site.metadata(args.claim_name, annotations=NOT_AWAITED),
            spec={
                **kind,
                "resources": {"requests": {"storage": applied(args.size, canonical_quantity)}},
            },
            opts=self.child(data=args.holds),
        )
        self.claim_name = self.claim.metadata.name
        self.register_outputs({"claim_name": self.claim_name})


@dataclass(frozen=True, kw_only=True)
class NfsShareArgs:
    """The arguments of `NfsShare`."""

    site: Site
    """Where the claim is made."""
    name: str
    """The name of the storage class, the volume and the claim alike."""
    server: pulumi.Input[str]
    """The NFS server's address."""
    size: pulumi.Input[str]
    """A Kubernetes quantity, such as 10Gi."""
    holds: str
    """What the data is, in the words that a refusal shows."""


class NfsShare(Component):
    """A claim on an NFS export, which any number of pods can mount.

    The claim depends on the volume, and the volume on the server, so deletion cannot hang.
    """

    claim: k8s.core.v1.PersistentVolumeClaim
    """The protected claim."""
    claim_name: pulumi.Output[str]
    """The claim's name. Whatever uses it is deployed after the claim."""

    def __init__(
        self, name: str, args: NfsShareArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:kit:NfsShare", name, opts)
        storage_class = k8s.storage.v1.StorageClass(
            name,
            metadata={"name": args.name},
            provisioner="kubernetes.io/fake-nfs",  # None exists, so only our volume can bind.
            allow_volume_expansion=True,
            opts=self.child(),
        )
        shared = {"accessModes": ["ReadWriteMany"], "storageClassName": storage_class.metadata.name}
        volume = k8s.core.v1.PersistentVolume(
            name,
            metadata={"name": args.name},
            spec={
                **shared,
                "capacity": {"storage": applied(args.size, canonical_quantity)},
                "nfs": {"server": args.server, "path": "/"},
                "persistentVolumeReclaimPolicy": "Retain",
            },
            opts=self.child(data=args.holds),
        )
        self.claim = k8s.core.v1.PersistentVolumeClaim(
            name,
            metadata=args.site.metadata(args.name),
            spec={
                **shared,
                "resources": {"requests": {"storage": applied(args.size, canonical_quantity)}},
                "volumeName": volume.metadata.name,
            },
            opts=self.child(data=args.holds),
        )
        self.claim_name = self.claim.metadata.name
        self.register_outputs({"claim_name": self.claim_name})


def nfs_container(site: Site, volume: str) -> Container:
    """Return a container that exports one of its pod's volumes on `NFS_PORTS`."""
    return Container(
        name="nfs-server",
        image=site.images["nfs-server"],
        ports=NFS_PORTS,
        mounts=[Mount(volume, "/exports")],
        security={"privileged": True},  # It starts the kernel's own NFS server.
        requests={"cpu": "100m", "memory": "128Mi"},
        probe={"tcpSocket": {"port": NFS_PORTS[0].number}},
    )
