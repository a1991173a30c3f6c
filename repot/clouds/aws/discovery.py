"""Finds a deployment's resources on AWS."""

from collections.abc import Callable
from functools import partial
from ipaddress import ip_network
from typing import Any

from repot.clients.discovery import Found, at_most_one
from repot.clients.s3 import S3Service, Standing
from repot.clients.wait import wait_until_ready
from repot.clouds.aws.bucket_discovery import BUCKET_FINDERS
from repot.clouds.aws.calls import calling, unless
from repot.clouds.aws.network_discovery import NETWORK_FINDERS
from repot.config import Config
from repot.model.buckets import BUCKET
from repot.model.clouds.aws import cluster_name
from repot.model.properties import Properties

_NOT_IN_EKS = {"ResourceNotFoundException"}
_NOT_IN_IAM = {"NoSuchEntity"}


class Search:
    """Finds resources on AWS."""

    def __init__(self, config: Config, provider: Properties) -> None:
        self._config, self._provider = config, provider

    def find(self, type_: str, inputs: Properties) -> Found | None:
        # A bucket of `object_storage` is where its own provider leads, whatever the cloud.
        if type_ == BUCKET and self._provider.get("endpoints"):
            standing = S3Service.of_provider(self._provider).standing
            return _outside_bucket(partial(standing, owner=self._config.deployment_name), inputs)
        service, find = FINDERS[type_]
        with calling(self._config, service) as client:
            return find(client, inputs)


def running_values(config: Config) -> dict[str, Any]:
    name = cluster_name(config.project_name, config.namespace)
    with calling(config, "eks") as eks:
        live = unless(_NOT_IN_EKS, eks.describe_cluster, name=name)
    if live is None:
        return {}
    subnet_ids = live["cluster"]["resourcesVpcConfig"]["subnetIds"]
    with calling(config, "ec2") as ec2:
        subnets = ec2.describe_subnets(SubnetIds=subnet_ids)["Subnets"]
    subnets.sort(
        key=lambda each: ip_network(each["CidrBlock"])
    )  # The zones' order gave the ranges.
    return {
        "amazon_web_services.availability_zones": [each["AvailabilityZone"] for each in subnets],
        "amazon_web_services.kubernetes_version": live["cluster"]["version"],
    }


def _listed(client: Any, call: str, key: str, **arguments: Any) -> list[Properties]:
    pages = client.get_paginator(call).paginate(**arguments)
    return [each for page in pages for each in page[key]]


def _settled(read: Callable[[], Properties | None], key: str, what: str) -> Properties | None:
    def status_of(found: Properties) -> str:
        return str(found[key]).upper()

    failed = ["FAILED", "CREATE_FAILED", "ERROR"]
    found = wait_until_ready(read, status_of, what, ["CREATING", "DELETING"], failed)
    return None if found and status_of(found) == "DELETED" else found


def _in_eks(call: Any, key: str, what: str, **names: str) -> Properties | None:
    return _settled(lambda: (unless(_NOT_IN_EKS, call, **names) or {}).get(key), "status", what)


def _cluster(eks: Any, ours: Properties) -> Found | None:
    name = ours["name"]
    live = _in_eks(eks.describe_cluster, "cluster", f"the EKS cluster {name}", name=name)
    if live is None:
        return None
    network = live.get("kubernetesNetworkConfig", {})
    outputs = {
        "endpoint": live["endpoint"],
        "certificateAuthority": live["certificateAuthority"],
        "identities": [{"oidcs": [live["identity"]["oidc"]]}],
        "kubernetesNetworkConfig": {"serviceIpv4Cidr": network.get("serviceIpv4Cidr")},
        "vpcConfig": ours["vpcConfig"] | {"vpcId": live["resourcesVpcConfig"]["vpcId"]},
    }
    return Found(name, outputs)


def _node_group(eks: Any, ours: Properties) -> Found | None:
    cluster, name = ours["clusterName"], ours["nodeGroupName"]
    names = {"clusterName": cluster, "nodegroupName": name}
    live = _in_eks(eks.describe_nodegroup, "nodegroup", f"the node group {name}", **names)
    if live is None:
        return None
    groups = live["resources"]["autoScalingGroups"]
    return Found(f"{cluster}:{name}", {"resources": [{"autoscalingGroups": groups}]})


def _addon(eks: Any, ours: Properties) -> Found | None:
    names = {key: ours[key] for key in ("clusterName", "addonName")}
    live = _in_eks(eks.describe_addon, "addon", f"the add-on {ours['addonName']}", **names)
    return Found(":".join(names.values())) if live else None


def _access_entry(eks: Any, ours: Properties) -> Found | None:
    names = {key: ours[key] for key in ("clusterName", "principalArn")}
    live = unless(_NOT_IN_EKS, eks.describe_access_entry, **names)
    return Found(":".join(names.values())) if live else None


def _access_policy(eks: Any, ours: Properties) -> Found | None:
    names = {key: ours[key] for key in ("clusterName", "principalArn")}
    live = unless(_NOT_IN_EKS, eks.list_associated_access_policies, **names) or {}
    arns = [each["policyArn"] for each in live.get("associatedAccessPolicies", ())]
    wanted = ours["policyArn"]
    return Found("#".join([*names.values(), wanted])) if wanted in arns else None


def _group_tag(autoscaling: Any, ours: Properties) -> Found | None:
    group, key = ours["autoscalingGroupName"], ours["tag"]["key"]
    filters = [{"Name": "auto-scaling-group", "Values": [group]}]
    tags = _listed(autoscaling, "describe_tags", "Tags", Filters=filters)
    return Found(f"{group},{key}") if any(each["Key"] == key for each in tags) else None


def _role(iam: Any, ours: Properties) -> Found | None:
    live = unless(_NOT_IN_IAM, iam.get_role, RoleName=ours["name"])
    return Found(ours["name"], {"arn": live["Role"]["Arn"]}) if live else None


def _policy(iam: Any, ours: Properties) -> Found | None:
    policies = _listed(iam, "list_policies", "Policies", Scope="Local")
    named = [each for each in policies if each["PolicyName"] == ours["name"]]
    live = at_most_one(named, "Arn", f"the policy {ours['name']}")
    return Found(live["Arn"], {"arn": live["Arn"]}) if live else None


def _attachment(iam: Any, ours: Properties) -> Found | None:
    role, arn = ours["role"], ours["policyArn"]
    if unless(_NOT_IN_IAM, iam.get_role, RoleName=role) is None:
        return None
    attached = _listed(iam, "list_attached_role_policies", "AttachedPolicies", RoleName=role)
    return Found(f"{role}/{arn}") if any(each["PolicyArn"] == arn for each in attached) else None


def _oidc_provider(iam: Any, ours: Properties) -> Found | None:
    ending = f":oidc-provider/{ours['url'].removeprefix('https://')}"
    listed = iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]
    arn = next((each["Arn"] for each in listed if each["Arn"].endswith(ending)), None)
    return Found(arn, {"arn": arn}) if arn else None


def _repository(ecr: Any, ours: Properties) -> Found | None:
    name = ours["name"]
    live = unless(
        {"RepositoryNotFoundException"}, ecr.describe_repositories, repositoryNames=[name]
    )
    url = live and live["repositories"][0]["repositoryUri"]
    return Found(name, {"repositoryUrl": url}) if url else None


def _file_system(efs: Any, ours: Properties) -> Found | None:
    token = ours["creationToken"]
    what = f"the file system {token}"

    def read() -> Properties | None:
        listed = efs.describe_file_systems(CreationToken=token)["FileSystems"]
        return at_most_one(listed, "FileSystemId", what)

    live = _settled(read, "LifeCycleState", what)
    if live is None:
        return None
    region = efs.meta.region_name
    suffix = "amazonaws.com.cn" if region.startswith("cn-") else "amazonaws.com"
    return Found(live["FileSystemId"], {"dnsName": f"{live['FileSystemId']}.efs.{region}.{suffix}"})


def _backup_policy(efs: Any, ours: Properties) -> Found | None:
    system, absent = ours["fileSystemId"], {"FileSystemNotFound", "PolicyNotFound"}
    live = unless(absent, efs.describe_backup_policy, FileSystemId=system)
    return Found(system) if live and live["BackupPolicy"]["Status"].startswith("ENABL") else None


def _mount_target(efs: Any, ours: Properties) -> Found | None:
    system, subnet = ours["fileSystemId"], ours["subnetId"]
    what = f"the mount target of {system} in {subnet}"

    def read() -> Properties | None:
        live = unless({"FileSystemNotFound"}, efs.describe_mount_targets, FileSystemId=system) or {}
        there = [each for each in live.get("MountTargets", ()) if each["SubnetId"] == subnet]
        return at_most_one(there, "MountTargetId", what)

    live = _settled(read, "LifeCycleState", what)
    return Found(live["MountTargetId"]) if live else None


def _resource_group(groups: Any, ours: Properties) -> Found | None:
    live = unless({"NotFoundException"}, groups.get_group, GroupName=ours["name"])
    # Its name is the project's alone, so it may be that of another namespace's deployment.
    is_ours = live and live["Group"].get("Description") == ours["description"]
    return Found(ours["name"]) if is_ours else None


def _outside_bucket(standing: Callable[[str], Standing], ours: Properties) -> Found | None:
    """Find a bucket that has our mark, or that is empty because a crash came before the mark."""
    is_ours = standing(ours["bucket"]) in (Standing.OURS, Standing.EMPTY)
    return Found(ours["bucket"]) if is_ours else None


# For each type, its service and how to ask that.
FINDERS: dict[str, tuple[str, Callable[[Any, Properties], Found | None]]] = {
    **{type_: ("ec2", find) for type_, find in NETWORK_FINDERS.items()},
    **{type_: ("s3", find) for type_, find in BUCKET_FINDERS.items()},
    "aws:autoscaling/tag:Tag": ("autoscaling", _group_tag),
    "aws:ecr/repository:Repository": ("ecr", _repository),
    "aws:efs/backupPolicy:BackupPolicy": ("efs", _backup_policy),
    "aws:efs/fileSystem:FileSystem": ("efs", _file_system),
    "aws:efs/mountTarget:MountTarget": ("efs", _mount_target),
    "aws:eks/accessEntry:AccessEntry": ("eks", _access_entry),
    "aws:eks/accessPolicyAssociation:AccessPolicyAssociation": ("eks", _access_policy),
    "aws:eks/addon:Addon": ("eks", _addon),
    "aws:eks/cluster:Cluster": ("eks", _cluster),
    "aws:eks/nodeGroup:NodeGroup": ("eks", _node_group),
    "aws:iam/openIdConnectProvider:OpenIdConnectProvider": ("iam", _oidc_provider),
    "aws:iam/policy:Policy": ("iam", _policy),
    "aws:iam/role:Role": ("iam", _role),
    "aws:iam/rolePolicyAttachment:RolePolicyAttachment": ("iam", _attachment),
    "aws:resourcegroups/group:Group": ("resource-groups", _resource_group),
}
