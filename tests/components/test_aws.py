"""The AWS components, as the stacks declare them from a config."""

import base64
import copy
import email
import json
import os
import runpy
from importlib import import_module

import pulumi
import pytest
from ruamel.yaml import YAML

from repot.components.cluster.aws import ApiAccess, AwsCluster, AwsClusterArgs, NewNetwork
from repot.components.cluster.aws.nodes import NodeGroupSpec, ami_type
from repot.components.cluster.aws.user_data import user_data
from repot.config import load_config
from repot.engine.recorder import record
from repot.engine.replay import planned_text
from repot.errors import RepotError
from repot.model.nodes import NODE_COUNTS_VARIABLE
from repot.model.outputs import PLANNED_VARIABLE
from repot.model.properties import is_secret
from repot.stacks.clouds.aws import capabilities
from tests.components.conftest import Deployed, site_of
from tests.support import EXAMPLES, REMOVED, edited

BLOCK = "amazon_web_services"
IAM = "arn:aws:iam::123456789012"
KEY = "arn:aws-us-gov:kms:us-gov-west-1:123456789012:key/one"
GOV_IAM = "arn:aws-us-gov:iam::123456789012"
ISSUER = "oidc.example.com/id/1"
CLUSTER = "aws:eks/cluster:Cluster", "cluster"
GROUPS = {
    "general": {"instance": "m5.2xlarge", "min_nodes": 1, "max_nodes": 1},
    "user": {"instance": "m5.xlarge", "max_nodes": 5},
    "worker": {"instance": "m5.xlarge", "max_nodes": 5},
}
GPU = {"instance": "g5.xlarge", "gpu": True, "taints": ["nvidia.com/gpu=present:NoSchedule"]}
COMMAND = "#!/bin/sh\necho $HOME\n"
TEMPLATE = "aws:ec2/launchTemplate:LaunchTemplate"
UNUSUAL = {
    "project_name": "awslab",
    "nebari_version": "2026.3.1",
    "storage.type": "nfs",
    BLOCK: {
        "region": "us-gov-west-1",
        "kubernetes_version": "1.34",
        "existing_subnet_ids": ["subnet-b", "subnet-a"],
        "existing_security_group_id": "sg-1",
        "eks_endpoint_access": "private",
        "eks_kms_arn": KEY,
        "permissions_boundary": f"{GOV_IAM}:policy/fence",
        "tags": {"Owner": "lab"},
        "node_groups": {
            "general": {"instance": "m7g.large", "min_nodes": 2, "max_nodes": 3},
            "user": {"instance": "m5.xlarge", "min_nodes": 1, "max_nodes": 5},
            "worker": {"instance": "m5.large, m6i.large", "spot": True, "single_subnet": True},
            "own": GROUPS["user"]
            | {"launch_template": {"ami_id": "ami-1", "pre_bootstrap_command": COMMAND}},
            "gpu": GPU | {"taints": [*GPU["taints"], "ml:NoExecute", "a=b:PreferNoSchedule"]},
        },
    },
}


class OnAws(Deployed):
    def resource(self, new):
        identifier, outputs = super().resource(new)
        is_issuer = new.type.endswith("OpenIdConnectProvider")
        return identifier, outputs | {
            "arn": f"{IAM}:oidc-provider/{ISSUER}" if is_issuer else f"{new.name}-arn",
            "certificateAuthority": {"data": "Q0E="},
            "dnsName": "fs.example.com",
            "endpoint": "https://eks.example.com",
            "identities": [{"oidcs": [{"issuer": f"https://{ISSUER}"}]}],
            "kubernetesNetworkConfig": {"serviceIpv4Cidr": "172.20.0.0/16"},
            "latestVersion": 3,
            "repositoryUrl": "ecr.example.com/lab",
            "resources": [{"autoscalingGroups": [{"name": f"{new.name}-asg"}]}],
        }


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    for service in ("autoscaling", "ec2", "ecr", "efs", "eks", "iam", "resourcegroups"):
        vars(import_module(f"pulumi_aws.{service}"))  # Once, and not in every fork.

    def run(stage, changes, cluster=None, counts=None):
        path, yaml = tmp_path_factory.mktemp("aws") / "nebari-config.yaml", YAML(typ="safe")
        yaml.dump(edited(yaml.load(EXAMPLES / "aws.yaml"), changes), path)
        outputs = dict.fromkeys(("cluster", "addons"), cluster.exports) if cluster else {}

        def program():
            os.environ[PLANNED_VARIABLE] = planned_text(outputs, None)
            os.environ[NODE_COUNTS_VARIABLE] = json.dumps(counts or {})
            os.environ |= {"AWS_PROFILE": "mine", "AWS_REGION": "eu-west-1"}
            runpy.run_module("repot.stacks", run_name="__main__")

        return record(program, f"test.{stage}", {"config": str(path)}, OnAws())

    return run


@pytest.fixture(scope="module")
def usual(replay):
    return replay("cluster", {f"{BLOCK}.node_groups": GROUPS})


@pytest.fixture(scope="module")
def unusual(replay):
    return replay("cluster", UNUSUAL, counts={"general": 0, "user": 4, "worker": 7})


@pytest.fixture(scope="module")
def from_args(replay):
    """The component used directly, with what no config key sets."""
    args = AwsClusterArgs(
        site=site_of("2025.10"),
        project="demo",
        region="us-west-2",
        kubernetes_version="1.32",
        network=NewNetwork(zones=[f"us-west-2{letter}" for letter in "abcde"]),
        node_groups={"general": NodeGroupSpec(instance_types=["m5.large"], ami_type="CUSTOM")},
        access=ApiAccess(
            admins=[f"{IAM}:role/sso/Admin", f"{IAM}:user/Admin"], creator=f"{IAM}:role/Admin"
        ),
        autoscaling_policy_name="policy-20240101",
    )
    return record(lambda: AwsCluster("cluster", args), answers=OnAws())


def of_kind(declared, kind):
    return [each for each in declared if each.custom and each.type.endswith(f":{kind}")]


def group(declared, name):
    return declared["aws:eks/nodeGroup:NodeGroup", f"cluster-{name}"]


def policies_of(declared, role):
    attached = [each.plain for each in of_kind(declared, "RolePolicyAttachment")]
    return {each["policyArn"] for each in attached if each["role"] == role}


def trusted_claims(declared, role):
    trust = json.loads(declared["aws:iam/role:Role", role].plain["assumeRolePolicy"])
    return trust["Statement"][0]["Condition"]["StringEquals"]


def test_the_provider_has_the_configs_region_and_nothing_of_this_machine(usual):
    provider = usual["pulumi:providers:aws", "aws"]

    assert provider.plain["region"] == "us-west-2"
    assert "mine" not in json.dumps(provider.plain)
    managed = [each for each in usual if each.type.startswith("aws:")]
    assert all(each.provider.startswith(provider.urn) for each in managed)


def test_the_kubeconfig_asks_for_a_token_each_time(usual):
    kubeconfig = json.loads(usual.exports["kubeconfig"])

    [user], [cluster] = kubeconfig["users"], kubeconfig["clusters"]
    assert list(user["user"]) == ["exec"]
    command = " ".join([user["user"]["exec"]["command"], *user["user"]["exec"]["args"]])
    assert command.startswith("aws eks get-token --region us-west-2 --cluster-name demo-dev")
    assert cluster["cluster"]["server"] == "https://eks.example.com"


def test_the_cluster_and_registry_are_protected(usual):
    protected = {each.type for each in usual if each.protect}

    assert protected == {"aws:eks/cluster:Cluster", "aws:ecr/repository:Repository"}


def test_inserting_a_node_group_changes_nothing_else(replay, usual):
    inserted = dict([*GROUPS.items(), ("gpu", GPU)])  # Written sorted, so between two others.
    after = {each.urn: each for each in replay("cluster", {f"{BLOCK}.node_groups": inserted})}

    assert all(after.pop(each.urn) == each for each in usual)
    assert {(each.type.rpartition(":")[2], each.name) for each in after.values()} == {
        ("NodeGroup", "cluster-gpu"),
        ("Tag", "cluster-gpu"),
    }


def test_replacing_a_node_group_reaches_only_its_tag(usual):
    general = group(usual, "general")
    users = [
        each
        for each in usual
        if any(general.urn in urns for urns in each.property_dependencies.values())
    ]

    assert [each.plain["autoscalingGroupName"] for each in users] == ["cluster-general-asg"]
    assert users[0].plain["tag"] == {
        "key": "k8s.io/cluster-autoscaler/node-template/label/dedicated",
        "value": "general",
        "propagateAtLaunch": True,
    }
    assert all(general.urn in each.dependencies for each in of_kind(usual, "Addon"))


def test_nodes_come_after_their_policies_and_routes(usual):
    nodes = [each for each in of_kind(usual, "RolePolicyAttachment") if "nodes" in each.name]
    routes = of_kind(usual, "RouteTableAssociation")

    assert (len(nodes), len(routes)) == (5, 2)
    assert {each.urn for each in nodes} <= set(group(usual, "user").dependencies)
    assert {each.urn for each in routes} <= set(usual[CLUSTER].dependencies)


def test_the_size_is_the_autoscalers_after_creation(usual, unusual):
    assert group(usual, "user").plain["scalingConfig"] == {
        "minSize": 0,
        "desiredSize": 0,
        "maxSize": 5,
    }
    for declared in (usual, unusual):
        assert group(declared, "user").ignore_changes == ["scalingConfig.desiredSize"]


def test_a_size_outside_the_bounds_moves_to_the_nearer_one(usual, unusual):
    sizes = [(usual, "general", 1), (unusual, "general", 2), (unusual, "worker", 1)]

    for declared, name, size in sizes:
        assert group(declared, name).plain["scalingConfig"]["desiredSize"] == size
        assert group(declared, name).ignore_changes == []


def test_a_groups_settings_reach_eks(unusual):
    worker, gpu = group(unusual, "worker").plain, group(unusual, "gpu").plain

    assert worker["instanceTypes"] == ["m5.large", "m6i.large"]
    assert (worker["capacityType"], worker["subnetIds"]) == ("SPOT", ["subnet-b"])
    assert (gpu["amiType"], gpu["subnetIds"]) == ("AL2023_x86_64_NVIDIA", ["subnet-b", "subnet-a"])
    assert gpu["taints"][1] == {"key": "ml", "effect": "NO_EXECUTE"}


@pytest.mark.parametrize(
    ("instance", "gpu", "linux", "expected"),
    [
        ("m5.xlarge", False, "AL2", "AL2_x86_64"),
        ("g4dn.xlarge", True, "AL2", "AL2_x86_64_GPU"),
        ("a1.large", False, "AL2", "AL2_ARM_64"),
        ("m7i-flex.large", False, "AL2023", "AL2023_x86_64_STANDARD"),
        ("g6e.xlarge", True, "AL2023", "AL2023_x86_64_NVIDIA"),
        ("im4gn.large", False, "AL2023", "AL2023_ARM_64_STANDARD"),
        ("g5g.xlarge", True, "AL2023", "AL2023_ARM_64_NVIDIA"),
    ],
)
def test_the_machine_image_suits_the_instances(instance, gpu, linux, expected):
    assert ami_type("lab", NodeGroupSpec(instance_types=[instance], gpu=gpu), linux) == expected


@pytest.mark.parametrize("instances", [["g5.xlarge", "g5g.xlarge"], ["g5g.xlarge"]])
def test_a_group_that_no_image_suits_is_named(instances):
    with pytest.raises(pulumi.RunError, match="Node group lab"):
        ami_type("lab", NodeGroupSpec(instance_types=instances, gpu=True), "AL2")


def parts_of(document):
    parts = email.message_from_string(document).get_payload()
    return [(each.get_content_type(), each.get_payload(decode=True).decode()) for each in parts]


@pytest.mark.parametrize(
    "text", ["echo hi", "a\n--//\nContent-Type: b\n\nFrom c \n\n", "echo né\n", "a\rb", "x" * 2000]
)
def test_a_command_stays_intact_and_names_its_interpreter(text):
    script = f"#!/bin/sh\n{text}"

    assert parts_of(user_data(script, None)) == [("text/x-shellscript", script)]
    assert parts_of(user_data(text, None)) == [("text/x-shellscript", f"#!/bin/bash\n{text}")]
    assert user_data(text, None) == user_data(text, None)


def test_a_custom_image_runs_the_command_and_then_joins_on_either_amazon_linux(unusual):
    template, nodes = unusual[TEMPLATE, "cluster-own"], group(unusual, "own").plain
    document = base64.b64decode(template.plain["userData"]).decode()

    (_, first), (kind, config), (_, bootstrap) = parts_of(document)

    assert is_secret(template.inputs["userData"])
    assert (template.plain["imageId"], nodes["amiType"]) == ("ami-1", "CUSTOM")
    assert (first, kind) == (COMMAND, "application/node.eks.aws")
    assert json.loads(config)["spec"]["cluster"] == {
        "name": "aawslab-dev",
        "apiServerEndpoint": "https://eks.example.com",
        "certificateAuthority": "Q0E=",
        "cidr": "172.20.0.0/16",
    }
    for told in (config, bootstrap):
        assert "--node-labels=eks.amazonaws.com/nodegroup=own,dedicated=own" in told
        assert "--register-with-taints=dedicated=nebari:NoSchedule" in told
    assert template.plain["metadataOptions"]["httpPutResponseHopLimit"] == 1


def test_a_command_alone_leaves_the_image_joining_and_security_group_to_eks(replay):
    key = f"{BLOCK}.node_groups.user.launch_template.pre_bootstrap_command"
    declared = replay("cluster", {f"{BLOCK}.node_groups": GROUPS, key: COMMAND})
    template, nodes = declared[TEMPLATE, "cluster-user"].plain, group(declared, "user").plain

    assert len(parts_of(base64.b64decode(template["userData"]).decode())) == 1
    assert nodes["launchTemplate"] == {"id": "cluster-user-id", "version": "3"}
    assert (nodes["amiType"], nodes.get("diskSize")) == ("AL2_x86_64", None)
    assert template["blockDeviceMappings"][0]["ebs"]["volumeSize"] == 50
    assert "vpcSecurityGroupIds" not in template
    assert template["metadataOptions"]["httpPutResponseHopLimit"] == 2
    assert template["metadataOptions"]["instanceMetadataTags"] == "disabled"


def test_a_command_that_ec2_would_refuse_is_named(replay):
    key = f"{BLOCK}.node_groups.user.launch_template"
    template = {"ami_id": "ami-1", "pre_bootstrap_command": "x" * 16000}

    with pytest.raises(RepotError, match="`pre_bootstrap_command` of node group user"):
        replay("cluster", {f"{BLOCK}.node_groups": GROUPS, key: template})


def test_the_ebs_driver_has_its_own_role_on_both_releases(usual, unusual):
    for declared in (usual, unusual):
        addon = declared["aws:eks/addon:Addon", "cluster-aws-ebs-csi-driver"]
        assert addon.plain["serviceAccountRoleArn"] == "cluster-ebs-arn"
        assert trusted_claims(declared, "cluster-ebs") == {
            f"{ISSUER}:aud": "sts.amazonaws.com",
            f"{ISSUER}:sub": "system:serviceaccount:kube-system:ebs-csi-controller-sa",
        }


def test_the_right_to_scale_is_the_nodes_or_else_the_autoscalers(usual, unusual):
    policy = "cluster-autoscaling-arn"

    assert policy in policies_of(usual, "demo-dev-eks-node-group-role")
    assert policy not in policies_of(unusual, "aawslab-dev-eks-node-group-role")
    assert policies_of(unusual, "aawslab-dev-cluster-autoscaler") == {policy}


def test_account_settings_reach_every_role(unusual):
    roles = [each.plain for each in of_kind(unusual, "Role")]

    assert [each["permissionsBoundary"] for each in roles] == [f"{GOV_IAM}:policy/fence"] * 4
    assert {each["tags"]["Owner"] for each in roles} == {"lab"}
    assert policies_of(unusual, "aawslab-dev-ebs-csi-driver") == {
        "arn:aws-us-gov:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy"
    }


def test_an_existing_network_is_used_and_not_managed(unusual):
    vpc = unusual[CLUSTER].plain["vpcConfig"]

    assert {each.type for each in unusual if each.type.startswith("aws:ec2")} == {TEMPLATE}
    assert (vpc["subnetIds"], vpc["securityGroupIds"]) == (["subnet-b", "subnet-a"], ["sg-1"])
    assert (vpc["endpointPublicAccess"], vpc["endpointPrivateAccess"]) == (False, True)


def test_new_general_group_has_one_zone_and_an_older_one_keeps_both(replay, usual):
    older = copy.deepcopy(usual)
    del older.exports["details"]["general_subnet"]
    reordered = {f"{BLOCK}.availability_zones": ["us-west-2b", "us-west-2a"]}

    again, kept = (replay("cluster", reordered, last) for last in (usual, older))

    assert group(usual, "general").plain["subnetIds"] == ["cluster-us-west-2a-id"]
    assert group(again, "general").plain["subnetIds"] == ["cluster-us-west-2a-id"]
    assert len(group(usual, "user").plain["subnetIds"]) == 2
    assert len(group(kept, "general").plain["subnetIds"]) == 2
    assert "general_subnet" not in kept.exports["details"]


def test_group_takes_its_subnet_and_disk_size_from_the_config(replay):
    def with_user(**settings):
        return {f"{BLOCK}.node_groups": GROUPS | {"user": GROUPS["user"] | settings}}

    user = group(replay("cluster", with_user(subnet="us-west-2b", disk_size=120)), "user").plain

    assert (user["subnetIds"], user["diskSize"]) == (["cluster-us-west-2b-id"], 120)
    with pytest.raises(RepotError, match=r"user\.subnet` must be one of: us-west-2a, us-west-2b"):
        replay("cluster", with_user(subnet="us-west-2c"))


def test_other_zones_mean_another_cluster_and_each_gets_a_range(from_args, usual):
    assert from_args[CLUSTER].replacement_trigger != usual[CLUSTER].replacement_trigger
    ranges = {each.name: each.plain["cidrBlock"] for each in of_kind(from_args, "Subnet")}
    assert ranges["cluster-us-west-2e"] == "10.10.128.0/19"


def test_an_admin_gets_an_entry_and_the_creator_keeps_access(usual):
    [entry], [grant] = of_kind(usual, "AccessEntry"), of_kind(usual, "AccessPolicyAssociation")

    assert entry.plain["principalArn"] == f"{IAM}:role/platform-admins"
    assert grant.plain["policyArn"].endswith("cluster-access-policy/AmazonEKSClusterAdminPolicy")
    assert entry.urn in grant.dependencies
    assert usual[CLUSTER].plain["accessConfig"] == {
        "authenticationMode": "API_AND_CONFIG_MAP",
        "bootstrapClusterCreatorAdminPermissions": True,
    }
    assert usual[CLUSTER].ignore_changes == ["accessConfig.bootstrapClusterCreatorAdminPermissions"]


def test_without_admins_the_authentication_mode_is_left_as_it_is(unusual):
    assert "accessConfig" not in unusual[CLUSTER].plain


def test_the_creator_gets_no_second_entry(from_args):
    admitted = [each.plain["principalArn"] for each in of_kind(from_args, "AccessEntry")]

    assert admitted == [f"{IAM}:user/Admin"]


def test_an_adopted_machine_image_and_policy_name_are_kept(from_args):
    assert group(from_args, "general").plain["amiType"] == "CUSTOM"
    assert [each.plain["name"] for each in of_kind(from_args, "Policy")] == ["policy-20240101"]


def test_the_encryption_key_is_used_and_cannot_change(replay, unusual):
    assert unusual[CLUSTER].plain["encryptionConfig"]["provider"] == {"keyArn": KEY}
    assert "cluster-encryption-arn" in policies_of(unusual, "aawslab-dev-eks-cluster-role")

    with pytest.raises(RepotError, match=r"eks_kms_arn` cannot change"):
        replay("cluster", edited(UNUSUAL, {f"{BLOCK}.eks_kms_arn": f"{KEY}2"}), unusual)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("availability_zones", REMOVED),
        ("kubernetes_version", REMOVED),
        ("kubernetes_version", "1.33"),
    ],
)
def test_a_value_that_is_missing_or_cannot_work_is_named(replay, key, value):
    with pytest.raises(RepotError, match=f"{BLOCK}.{key}"):
        replay("cluster", {f"{BLOCK}.{key}": value})


def test_users_and_workers_are_placed_with_their_groups_taints():
    found = capabilities(load_config(EXAMPLES / "aws.yaml"))

    assert found.general.node_selector == {"eks.amazonaws.com/nodegroup": "general"}
    assert [(each.key, each.value) for each in found.user.taints] == [("dedicated", "nebari")]


def test_the_autoscaler_assumes_its_role_and_gpus_get_their_plugin(replay, unusual):
    addons = replay("addons", UNUSUAL, unusual)

    values = addons["kubernetes:helm.sh/v3:Release", "autoscaler"].plain["values"]
    account = values["rbac"]["serviceAccount"]
    assert values["autoDiscovery"]["clusterName"] == unusual[CLUSTER].plain["name"]
    assert account["annotations"] == {"eks.amazonaws.com/role-arn": "cluster-autoscaler-arn"}
    subject = trusted_claims(unusual, "cluster-autoscaler")[f"{ISSUER}:sub"]
    assert subject == f"system:serviceaccount:dev:{account['name']}"

    [plugin] = of_kind(addons, "DaemonSet")
    pod = plugin.plain["spec"]["template"]["spec"]
    assert '"values": ["gpu"]' in json.dumps(pod["affinity"])
    assert pod["tolerations"][3:] == [{"key": "ml", "operator": "Exists", "effect": "NoExecute"}]


def test_without_gpus_there_is_no_plugin(replay, usual):
    assert not of_kind(replay("addons", {}, usual), "DaemonSet")


def test_the_home_volume_waits_for_a_mount_target_in_each_zone(replay, usual):
    storage = replay("storage", {}, usual)

    [volume], targets = of_kind(storage, "PersistentVolume"), of_kind(storage, "MountTarget")
    assert {each.name: each.plain["subnetId"] for each in targets} == {
        "efs-us-west-2a": "cluster-us-west-2a-id",
        "efs-us-west-2b": "cluster-us-west-2b-id",
    }
    assert volume.plain["spec"]["nfs"]["server"] == "fs.example.com"
    assert {each.urn for each in targets} <= set(volume.dependencies)
    assert storage["aws:efs/fileSystem:FileSystem", "efs"].protect


def test_nfs_storage_makes_nothing_on_aws(replay, unusual):
    assert not [each for each in replay("storage", UNUSUAL, unusual) if "aws" in each.type]
