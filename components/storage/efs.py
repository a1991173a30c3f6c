"""An Elastic File System that the cluster's nodes mount over NFS."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pulumi

from repot.components.kit import Component
from repot.components.kit.inputs import SubnetIds, after, check_inputs, subnets_by_name
from repot.components.storage.home import HOME_DATA

if TYPE_CHECKING:
    import pulumi_aws as aws


@dataclass(frozen=True, kw_only=True)
class EfsArgs:
    """The arguments of `Efs`."""

    subnet_ids: SubnetIds
    """One subnet in each zone that has nodes. Each gets a mount target. A mapping's keys, such as
    the zones, name the targets, which in a list of Outputs go by position."""

    subnet_count: int | None = None
    """The number of subnets, where `subnet_ids` is one Output."""

    security_group_id: pulumi.Input[str]
    """The group that admits NFS traffic from the cluster's nodes."""

    name: pulumi.Input[str] | None = None
    """The file system's `Name` tag and creation token. With none, AWS draws a token."""

    tags: Mapping[str, pulumi.Input[str]] = field(default_factory=dict)
    """The file system's other tags."""

    backups: bool = True
    """Whether AWS Backup takes a daily copy."""


class Efs(Component):
    """An encrypted Elastic File System, protected from deletion, for users' home directories."""

    address: pulumi.Output[str]
    """The NFS server's host name. Whatever uses it is deployed after every mount target."""

    if TYPE_CHECKING:  # Pulumi evaluates a resource's annotations, and `aws` is not imported yet.
        file_system: aws.efs.FileSystem
        """The file system."""

        mount_targets: Mapping[str, aws.efs.MountTarget]
        """The mount targets, by their subnets' names."""

    def __init__(
        self, name: str, args: EfsArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        import pulumi_aws as aws  # Only a deployment on AWS has it installed.

        check_inputs(args)
        super().__init__("repot:storage:Efs", name, opts)
        self.file_system = aws.efs.FileSystem(
            name,
            creation_token=args.name,
            encrypted=True,
            throughput_mode="bursting",
            tags={"Name": args.name or name, **args.tags},
            opts=self.child(data=HOME_DATA, delete_before_replace=True),
        )
        if args.backups:
            aws.efs.BackupPolicy(
                name,
                file_system_id=self.file_system.id,
                backup_policy={"status": "ENABLED"},
                # Deleting it stops the backups, even of a file system that a teardown keeps.
                opts=self.child(retain_on_delete=True),
            )
        self.mount_targets = {
            key: aws.efs.MountTarget(
                self.part(key),
                file_system_id=self.file_system.id,
                subnet_id=subnet_id,
                security_groups=[args.security_group_id],
                opts=self.child(),
            )
            for key, subnet_id in subnets_by_name(args.subnet_ids, args.subnet_count).items()
        }
        self.address = after(self.file_system.dns_name, *self.mount_targets.values())
        self.register_outputs({"address": self.address})
