"""A managed node group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pulumi
import pulumi_aws as aws

from repot.components.cluster.aws.eks import Connection
from repot.components.cluster.aws.iam import Role
from repot.components.cluster.aws.launch_template import (
    LaunchTemplate,
    LaunchTemplateArgs,
    LaunchTemplateSpec,
)
from repot.components.kit import Component, Taint
from repot.model.clouds.aws import GROUP_LABEL, TAINT_EFFECTS, is_arm
from repot.model.nodes import forced_size

_LABEL = "dedicated"
# Tells the autoscaler which label a group's nodes would have, while it has none.
_LABEL_TAG = f"k8s.io/cluster-autoscaler/node-template/label/{_LABEL}"
# By Amazon Linux version, ARM and GPU.
_AMI_TYPES = {
    ("AL2", False, False): "AL2_x86_64",
    ("AL2", False, True): "AL2_x86_64_GPU",
    ("AL2", True, False): "AL2_ARM_64",
    ("AL2023", False, False): "AL2023_x86_64_STANDARD",
    ("AL2023", False, True): "AL2023_x86_64_NVIDIA",
    ("AL2023", True, False): "AL2023_ARM_64_STANDARD",
    ("AL2023", True, True): "AL2023_ARM_64_NVIDIA",
}


_PLAIN_TEMPLATE = LaunchTemplateSpec(metadata_hops=1, is_plain=True)


@dataclass(frozen=True, kw_only=True)
class NodeGroupSpec:
    """The settings of one EKS node group."""

    instance_types: Sequence[str]
    """The instance types, which must all be x86 or all ARM."""
    min_nodes: int = 0
    """The fewest nodes."""
    max_nodes: int = 1
    """The most nodes."""
    taints: Sequence[Taint] = ()
    """The nodes' taints."""
    gpu: bool = False
    """Whether the nodes get the machine image with NVIDIA's driver."""
    spot: bool = False
    """Whether the nodes are spot instances."""
    single_subnet: bool = False
    """Whether the group uses only the first subnet, so that its nodes stay in their disks' zone."""
    subnet: str | None = None
    """The key in `AwsCluster.subnet_ids` of the only subnet to use."""
    disk_gib: int = 50
    """The size of each node's disk."""
    ami_type: str | None = None
    """EKS's type of machine image. With none, it is the one that suits the instances."""
    current_nodes: int | None = None
    """How many nodes it has now. If the bounds exclude that, it moves to the nearer one."""
    launch_template: LaunchTemplateSpec | None = _PLAIN_TEMPLATE
    """The launch template. The default one encrypts the disks, and keeps pods from borrowing the
    node's role."""


@dataclass(frozen=True, kw_only=True)
class NodeGroupArgs:
    """The arguments of `NodeGroup`."""

    cluster_name: pulumi.Input[str]
    group_name: str
    spec: NodeGroupSpec
    amazon_linux: str
    role: Role
    subnet_ids: Sequence[pulumi.Input[str]]
    tags: Mapping[str, pulumi.Input[str]]
    connection: Connection | None = None  # A launch template needs it.


class NodeGroup(Component):
    """An EKS managed node group."""

    def __init__(
        self, name: str, args: NodeGroupArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:aws:NodeGroup", name, opts)
        spec, forced = (
            args.spec,
            forced_size(args.spec.min_nodes, args.spec.max_nodes, args.spec.current_nodes),
        )
        taints = [
            aws.eks.NodeGroupTaintArgs(
                key=each.key, effect=TAINT_EFFECTS[each.effect], value=each.value or None
            )
            for each in spec.taints
        ]
        self.group = aws.eks.NodeGroup(
            name,
            cluster_name=args.cluster_name,
            node_group_name=args.group_name,
            node_role_arn=args.role.arn,
            subnet_ids=list(args.subnet_ids[:1] if spec.single_subnet else args.subnet_ids),
            instance_types=list(spec.instance_types),
            capacity_type="SPOT" if spec.spot else "ON_DEMAND",
            ami_type=spec.ami_type or ami_type(args.group_name, spec, args.amazon_linux),
            disk_size=None if spec.launch_template else spec.disk_gib,
            launch_template=self._launch_template(name, args),
            scaling_config={
                "min_size": spec.min_nodes,
                "max_size": spec.max_nodes,
                "desired_size": spec.min_nodes if forced is None else forced,
            },
            labels={_LABEL: args.group_name},
            taints=taints or None,
            tags={_LABEL_TAG: args.group_name, "propagate_at_launch": "true", **args.tags},
            opts=self.child(
                depends_on=[args.role],
                # After creation, the size is the autoscaler's.
                ignore_changes=["scalingConfig.desiredSize"] if forced is None else [],
                delete_before_replace=True,
            ),
        )
        # EKS does not pass a group's tags on to its autoscaling group.
        aws.autoscaling.Tag(
            name,
            autoscaling_group_name=self.group.resources[0].autoscaling_groups[0].name,
            tag={"key": _LABEL_TAG, "value": args.group_name, "propagate_at_launch": True},
            opts=self.child(),
        )
        self.register_outputs({})

    def _launch_template(
        self, name: str, args: NodeGroupArgs
    ) -> "aws.eks.NodeGroupLaunchTemplateArgsDict | None":
        spec = args.spec
        if spec.launch_template is None:
            return None
        if args.connection is None:
            raise pulumi.RunError(f"The launch template of {args.group_name} needs `connection`.")
        template_args = LaunchTemplateArgs(
            spec=spec.launch_template,
            cluster=args.connection,
            group_name=args.group_name,
            disk_gib=spec.disk_gib,
            labels=dict.fromkeys((GROUP_LABEL, _LABEL), args.group_name),
            taints=spec.taints,
        )
        template = LaunchTemplate(name, template_args, self.child())
        return {"id": template.template_id, "version": template.version}


def ami_type(group_name: str, spec: NodeGroupSpec, amazon_linux: str) -> str:
    on_arm = {is_arm(each) for each in spec.instance_types}
    if len(on_arm) > 1:
        raise pulumi.RunError(
            f"Node group {group_name} mixes ARM and x86 instance types, and its nodes share one "
            "machine image. Make two groups of it."
        )
    if spec.launch_template and spec.launch_template.ami_id:
        return "CUSTOM"
    found = _AMI_TYPES.get((amazon_linux, on_arm.pop(), spec.gpu))
    if found is None:
        raise pulumi.RunError(
            f"Node group {group_name} needs a GPU image for ARM, which {amazon_linux} lacks. "
            "Choose an x86 instance type."
        )
    return found
