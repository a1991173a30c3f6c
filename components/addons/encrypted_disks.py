"""A default StorageClass whose EBS volumes are encrypted."""

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import Component
from repot.model.clouds.aws import DISK_DRIVER


class EncryptedDisks(Component):
    """A default StorageClass with encrypted volumes.

    Of several default classes, Kubernetes takes the newest. Existing claims keep their own.
    """

    def __init__(self, name: str, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("repot:addons:EncryptedDisks", name, opts)
        k8s.storage.v1.StorageClass(
            name,
            metadata={
                "name": "repot-encrypted",
                "annotations": {"storageclass.kubernetes.io/is-default-class": "true"},
            },
            provisioner=DISK_DRIVER,
            parameters={"encrypted": "true", "type": "gp3"},
            allow_volume_expansion=True,
            volume_binding_mode="WaitForFirstConsumer",
            opts=self.child(),
        )
        self.register_outputs({})
