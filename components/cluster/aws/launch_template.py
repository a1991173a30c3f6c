"""A node group's launch template, for its encrypted disk and any image or command of its own."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from string import Template

import pulumi
import pulumi_aws as aws

from repot.components.cluster.aws.eks import Connection
from repot.components.cluster.aws.user_data import Membership, user_data
from repot.components.kit import Component, Taint

_MOST_BYTES = 16384


@dataclass(frozen=True, kw_only=True)
class LaunchTemplateSpec:
    """The settings of a node group's launch template."""

    command: str | None = field(default=None, repr=False)
    """A shell script that runs before the node joins. It counts as secret."""
    ami_id: str | None = None
    """A machine image of your own."""
    name: str | None = None
    """The template's name. With none, it is made of the cluster's and the group's."""
    layout: str | None = None
    """The whole user data, with $command, $authority and $endpoint, in place of repot's own."""
    manages_user_data: bool = True
    """False leaves the user data of an imported template as it is."""
    network_security_group: bool = False
    """Whether nodes get the network's security group, in place of the one that EKS gives them."""
    tags_in_metadata: bool = False
    """Whether a node can read its tags. EC2 then refuses tags with a slash, which EKS uses."""
    metadata_hops: int | None = None
    """The hop limit of the metadata service. With two, pods can borrow their node's role."""
    encrypted: bool = True
    """Whether the nodes' disks are encrypted."""
    is_plain: bool = False
    """Whether it has no user data, so that EKS supplies its own."""


@dataclass(frozen=True, kw_only=True)
class LaunchTemplateArgs:
    """The arguments of `LaunchTemplate`."""

    spec: LaunchTemplateSpec
    cluster: Connection
    group_name: str
    disk_gib: int
    labels: Mapping[str, str]
    taints: Sequence[Taint]


class LaunchTemplate(Component):
    """A launch template.

    Each change makes a new `version`, and a group that moves to it replaces its nodes.
    """

    def __init__(
        self, name: str, args: LaunchTemplateArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:aws:LaunchTemplate", name, opts)
        spec, cluster = args.spec, args.cluster
        disk: aws.ec2.LaunchTemplateBlockDeviceMappingEbsArgsDict = {
            "volume_size": args.disk_gib,
            "volume_type": "gp2",
        }
        if spec.encrypted:
            disk["encrypted"] = "true"
        has_user_data = spec.manages_user_data and not spec.is_plain
        template = aws.ec2.LaunchTemplate(
            name,
            name=spec.name or f"eks-{cluster.name}-{args.group_name}",
            image_id=spec.ami_id,
            block_device_mappings=[{"device_name": "/dev/xvda", "ebs": disk}],
            metadata_options={
                "http_endpoint": "enabled",
                "http_tokens": "required",
                "http_put_response_hop_limit": spec.metadata_hops,
                "instance_metadata_tags": "enabled" if spec.tags_in_metadata else "disabled",
            },
            vpc_security_group_ids=(
                [cluster.security_group_id] if spec.network_security_group else None
            ),
            user_data=pulumi.Output.secret(_encoded(args)) if has_user_data else None,
            opts=self.child(
                # Undeclared, it would be erased.
                ignore_changes=[] if spec.manages_user_data else ["userData"],
                additional_secret_outputs=["userData"],
            ),
        )
        self.template_id: pulumi.Output[str] = template.id
        self.version: pulumi.Output[str] = template.latest_version.apply(lambda n: str(int(n)))
        self.register_outputs({})


def _encoded(args: LaunchTemplateArgs) -> pulumi.Input[str]:
    if args.spec.ami_id is None:
        return _document(args, None)
    cluster = args.cluster

    def joining(known: Mapping[str, str]) -> str:
        node = Membership(
            cluster_name=cluster.name, labels=args.labels, taints=args.taints, **known
        )
        return _document(args, node)

    return pulumi.Output.all(
        endpoint=cluster.endpoint, authority=cluster.authority, service_cidr=cluster.service_cidr
    ).apply(joining)


def _document(args: LaunchTemplateArgs, node: Membership | None) -> str:
    spec = args.spec
    if spec.layout is None:
        text = user_data(spec.command, node)
    else:
        text = Template(spec.layout).safe_substitute(
            vars(node) if node else {}, command=spec.command
        )
    if (excess := len(text.encode()) - _MOST_BYTES) > 0:
        raise pulumi.RunError(
            f"The `pre_bootstrap_command` of node group {args.group_name} makes its user data "
            f"{excess} bytes longer than EC2 allows. Have it download the rest of the script."
        )
    return base64.b64encode(text.encode()).decode()
