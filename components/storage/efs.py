"""An Elastic File System that the cluster's nodes mount over NFS."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pulumi
import pulumi_aws as aws

from repot.components.kit import Component
from repot.components.storage.home import HOME_DATA


@dataclass(frozen=True, kw_only=True)
class EfsArgs:
    """The arguments of `Efs`."""

    name: str
    # By a lasting name, such as the zone. EFS takes one subnet in each zone.
    subnet_ids: Mapping[str, pulumi.Input[str]]
    security_group_id: pulumi.Input[str]
    tags: Mapping[str, str] = field(default_factory=dict)
    backups: bool = True  # Whether AWS Backup takes a daily copy.


class Efs(Component):
    """An Elastic File System.

    Its `address` waits for the mount targets, since it resolves to nothing without them.
    """

    def __init__(
        self, name: str, args: EfsArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:storage:Efs", name, opts)
        file_system = aws.efs.FileSystem(
            name,
            creation_token=args.name,
            encrypted=True,
            throughput_mode="bursting",
            tags={"Name": args.name, **args.tags},
            opts=self.child(data=HOME_DATA, delete_before_replace=True),
        )
        if args.backups:
            aws.efs.BackupPolicy(
                name,
                file_system_id=file_system.id,
                backup_policy={"status": "ENABLED"},
                # Deleting it stops the backups, even of a file system that a teardown keeps.
                opts=self.child(retain_on_delete=True),
            )
        targets = [
            aws.efs.MountTarget(
                self.part(key),
                file_system_id=file_system.id,
                subnet_id=subnet_id,
                security_groups=[args.security_group_id],
                opts=self.child(),
            )
            for key, subnet_id in args.subnet_ids.items()
        ]
        # By URN, which is always known. A new target's ID would make the address unknown in a
        # preview, and so plan to replace the volume.
        self.address: pulumi.Output[str] = pulumi.Output.all(
            file_system.dns_name, *(target.urn for target in targets)
        ).apply(lambda known: known[0])
        self.register_outputs({"address": self.address})
