"""What is in the sandbox's AWS account."""

import boto3


def load_balancers():
    return boto3.client("elb").describe_load_balancers()["LoadBalancerDescriptions"]


def disks():
    return [each["VolumeId"] for each in boto3.client("ec2").describe_volumes()["Volumes"]]


def left_on_aws():
    ec2, iam = boto3.client("ec2"), boto3.client("iam")
    return [
        *boto3.client("eks").list_clusters()["clusters"],
        *boto3.client("efs").describe_file_systems()["FileSystems"],
        *boto3.client("ecr").describe_repositories()["repositories"],
        *boto3.client("autoscaling").describe_auto_scaling_groups()["AutoScalingGroups"],
        *boto3.client("resource-groups").list_groups()["GroupIdentifiers"],
        *(vpc for vpc in ec2.describe_vpcs()["Vpcs"] if not vpc["IsDefault"]),
        *load_balancers(),
        *disks(),
        *iam.list_roles()["Roles"],
        *iam.list_policies(Scope="Local")["Policies"],
        *iam.list_open_id_connect_providers()["OpenIDConnectProviderList"],
    ]
