import botocore.session
import pytest

from repot.clouds.aws.cloud import AwsCloud
from repot.errors import RepotError
from repot.model.clouds.aws import GENERAL_SUBNET, partition
from tests.clouds.aws.account import ACCOUNT, ALIAS, BLOCK, UNSET, sign_in

aws = AwsCloud()


def groups(**general):
    group = {"instance": "m5.xlarge"}
    return {"general": group | general, "user": group, "worker": group}


def offer_versions(cloud, *versions):
    offered = [{"clusterVersion": version} for version in versions]
    cloud.eks.add_response("describe_cluster_versions", {"clusterVersions": offered})


def test_the_target_is_the_account(cloud, config, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: f"/usr/bin/{name}")
    sign_in(cloud)

    assert aws.target(config) == {"AWS account": ACCOUNT}


def test_a_missing_cli_is_named(cloud, config, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(RepotError, match="AWS CLI"):
        aws.target(config)


@pytest.mark.parametrize(
    ("caller", "expected"),
    [
        (f"arn:aws:iam::{ACCOUNT}:user/ada", f"arn:aws:iam::{ACCOUNT}:user/ada"),
        (f"arn:aws:sts::{ACCOUNT}:federated-user/ada", None),
    ],
)
def test_a_user_is_its_own_principal(cloud, config, caller, expected):
    sign_in(cloud, caller)

    assert aws.principal(config) == expected


def test_a_session_leads_to_its_role_with_the_path(cloud, config):
    arn = f"arn:aws:iam::{ACCOUNT}:role/aws-reserved/sso.amazonaws.com/Admin"
    role = {"Arn": arn, "Path": "/", "RoleName": "Admin", "RoleId": "A" * 16, "CreateDate": 0}
    sign_in(cloud, f"arn:aws:sts::{ACCOUNT}:assumed-role/Admin/ada")
    cloud.iam.add_response("get_role", {"Role": role}, {"RoleName": "Admin"})

    assert aws.principal(config) == arn


def test_a_role_that_may_not_read_itself_is_still_named(cloud, config):
    sign_in(cloud, f"arn:aws-us-gov:sts::{ACCOUNT}:assumed-role/ci/run-7")
    cloud.iam.add_client_error("get_role", "AccessDenied")

    assert aws.principal(config) == f"arn:aws-us-gov:iam::{ACCOUNT}:role/ci"


def test_nothing_is_looked_up_that_the_config_has(cloud, config_with):
    config = config_with({f"{BLOCK}.node_groups": groups(subnet="us-west-2b")})

    assert aws.look_up(config) == aws.assume(config) == {}


def test_only_the_deployments_own_key_is_asked_about(cloud, config):
    """The account may hold others that these credentials cannot describe."""
    key = {"KeyMetadata": {"KeyId": "own", "KeyState": "Enabled", "Enabled": True}}
    cloud.kms.add_response("describe_key", key, {"KeyId": ALIAS})

    aws.require_unchanged(config, {})
    aws.create_secrets_key(config)

    cloud.kms.assert_no_pending_responses()


def test_likely_values_need_no_call(cloud, config_with):
    assert aws.assume(config_with(UNSET)) == {
        f"{BLOCK}.availability_zones": ["us-west-2a", "us-west-2b"],
        f"{BLOCK}.kubernetes_version": "1.32",
        GENERAL_SUBNET: "us-west-2a",
    }


@pytest.mark.parametrize(
    ("running", "expected"), [(["subnet-b"], {GENERAL_SUBNET: "us-west-2b"}), (["a", "b"], {})]
)
def test_general_group_whose_lock_was_lost_keeps_its_subnets(cloud, config, running, expected):
    cloud.eks.add_response("describe_nodegroup", {"nodegroup": {"subnets": running}})
    if expected:
        found = {"Subnets": [{"AvailabilityZone": "us-west-2b"}]}
        cloud.ec2.add_response("describe_subnets", found, {"SubnetIds": running})

    assert aws.look_up(config) == expected


@pytest.mark.parametrize(("nebari", "version"), [("2025.10.1", "1.32"), ("2026.3.1", "1.36")])
def test_look_ups_suit_eks_and_the_release(cloud, config_with, nebari, version):
    ids = {"us-east-1c": "use1-az1", "us-east-1a": "use1-az3", "us-east-1b": "use1-az2"}
    zones = [{"ZoneName": name, "ZoneId": each} for name, each in ids.items()]
    cloud.ec2.add_response("describe_availability_zones", {"AvailabilityZones": zones})
    offer_versions(cloud, "1.37", "1.36", "1.35", "1.31", "1.34", "1.32", "1.33")
    cloud.eks.add_client_error("describe_nodegroup", "ResourceNotFoundException")

    found = aws.look_up(config_with({**UNSET, "nebari_version": nebari}))

    assert found == {
        f"{BLOCK}.availability_zones": ["us-east-1b", "us-east-1c"],
        f"{BLOCK}.kubernetes_version": version,
        GENERAL_SUBNET: "us-east-1b",
    }


def test_an_existing_network_needs_no_zones_and_a_retired_version_is_explained(cloud, config_with):
    network = {
        f"{BLOCK}.existing_subnet_ids": ["subnet-1", "subnet-2"],
        f"{BLOCK}.existing_security_group_id": "sg-1",
    }
    offer_versions(cloud, "1.35", "1.33")

    with pytest.raises(RepotError, match=r"up to 1\.32.*nebari_version"):
        aws.look_up(config_with(UNSET | network))


def test_node_counts_leave_out_groups_that_are_not_there(cloud, config):
    for size in (1, 4):
        group = {"nodegroup": {"scalingConfig": {"desiredSize": size}}}
        cloud.eks.add_response("describe_nodegroup", group)
    cloud.eks.add_client_error("describe_nodegroup", "ResourceNotFoundException")

    assert aws.live_environment(config) == {"REPOT_NODE_COUNTS": '{"general": 1, "user": 4}'}


def test_a_cluster_is_found_under_nebaris_name_for_it(cloud, config_with):
    config = config_with({"project_name": "awslab"})
    cloud.eks.add_response("describe_cluster", {"cluster": {}}, {"name": "aawslab-dev"})
    cloud.eks.add_client_error("describe_cluster", "ResourceNotFoundException")

    assert aws.existing_cluster(config) == "the EKS cluster aawslab-dev in us-west-2"
    assert aws.existing_cluster(config) is None


def test_every_region_that_botocore_knows_has_its_partition():
    known = botocore.session.get_session().get_data("endpoints")["partitions"]
    expected = {region: each["partition"] for each in known for region in each["regions"]}

    assert {region: partition(region) for region in expected} == expected
