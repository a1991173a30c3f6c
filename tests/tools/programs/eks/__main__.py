"""An EKS cluster and what hangs off it. With CHANGED set, each part has other settings."""

import json
import os

import pulumi
import pulumi_aws as aws

changed = "CHANGED" in os.environ
tags = {"changed": str(changed)}

vpc = aws.ec2.Vpc("vpc", cidr_block="10.10.0.0/16")
subnets = [
    aws.ec2.Subnet(
        zone, vpc_id=vpc.id, cidr_block=f"10.10.{number}.0/24", availability_zone=f"us-west-2{zone}"
    ).id
    for number, zone in enumerate("ab")
]
trust = {
    "Effect": "Allow",
    "Action": "sts:AssumeRole",
    "Principal": {"Service": "eks.amazonaws.com"},
}
role = aws.iam.Role(
    "role",
    name="probe",
    assume_role_policy=json.dumps({"Version": "2012-10-17", "Statement": [trust]}),
)
cluster = aws.eks.Cluster(
    "cluster",
    name="probe",
    role_arn=role.arn,
    vpc_config={"subnet_ids": subnets},
    access_config={
        "authentication_mode": "API" if changed else "API_AND_CONFIG_MAP",
        "bootstrap_cluster_creator_admin_permissions": True,
    },
    tags=tags,
)
group = aws.eks.NodeGroup(
    "general",
    cluster_name=cluster.name,
    node_group_name="general",
    node_role_arn=role.arn,
    subnet_ids=subnets,
    scaling_config={"min_size": 1, "desired_size": 1, "max_size": 3 if changed else 1},
    labels={"new" if changed else "old": "label"},
    taints=[{"key": "new" if changed else "old", "value": "taint", "effect": "NO_SCHEDULE"}],
    tags=tags,
)
aws.autoscaling.Tag(
    "tag",
    autoscaling_group_name=group.resources[0].autoscaling_groups[0].name,
    tag={"key": "changed", "value": str(changed), "propagate_at_launch": True},
)
aws.eks.Addon(
    "addon",
    cluster_name=cluster.name,
    addon_name="aws-ebs-csi-driver",
    service_account_role_arn=role.arn,
    configuration_values=json.dumps({"controller": {"replicaCount": 1 + changed}}),
    tags=tags,
)
entry = aws.eks.AccessEntry(
    "entry",
    cluster_name=cluster.name,
    principal_arn=role.arn,
    kubernetes_groups=["new" if changed else "old"],
)
aws.eks.AccessPolicyAssociation(
    "policy",
    cluster_name=cluster.name,
    principal_arn=entry.principal_arn,
    policy_arn="arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy",
    access_scope={"type": "cluster"},
)
pulumi.export("endpoint", cluster.endpoint)
