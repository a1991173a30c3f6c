import re
from types import SimpleNamespace

import boto3
import botocore.session
import pytest
from botocore import exceptions
from botocore.stub import ANY, Stubber

from repot.clouds.aws import cloud as aws
from repot.config import load_config
from repot.errors import RepotError
from repot.model.aws import GENERAL_SUBNET, partition
from tests.support import REMOVED

ACCOUNT = "123456789012"
BLOCK = "amazon_web_services"
BUCKET = f"repot-state-demo-dev-{ACCOUNT}"
OURS = {"Bucket": BUCKET, "ExpectedBucketOwner": ACCOUNT}
ALIAS = "alias/repot-demo-dev"
UNSET = {f"{BLOCK}.availability_zones": REMOVED, f"{BLOCK}.kubernetes_version": REMOVED}


@pytest.fixture(scope="module")
def clients():
    session = botocore.session.get_session()
    keys = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing"}
    services = ("ec2", "eks", "iam", "kms", "s3", "sts")
    return {name: session.create_client(name, "us-west-2", **keys) for name in services}


@pytest.fixture
def cloud(clients, monkeypatch):
    """A stubber for each service. Any call that a test has not queued fails."""
    session = SimpleNamespace(client=lambda service, config: clients[service])
    monkeypatch.setattr(boto3, "Session", lambda region_name: session)
    stubs = {name: Stubber(client) for name, client in clients.items()}
    for stub in stubs.values():
        stub.activate()
    yield SimpleNamespace(**stubs)
    for stub in stubs.values():
        stub.deactivate()
    for stub in stubs.values():
        stub.assert_no_pending_responses()


@pytest.fixture
def config_with(write_config):
    return lambda changes: load_config(write_config("aws", changes))


@pytest.fixture
def config(config_with):
    return config_with({})


def groups(**general):
    group = {"instance": "m5.xlarge"}
    return {"general": group | general, "user": group, "worker": group}


def sign_in(cloud, arn=f"arn:aws:iam::{ACCOUNT}:user/ada"):
    cloud.sts.add_response("get_caller_identity", {"Account": ACCOUNT, "Arn": arn})


def offer_versions(cloud, *versions):
    offered = [{"clusterVersion": version} for version in versions]
    cloud.eks.add_response("describe_cluster_versions", {"clusterVersions": offered})


def test_the_target_is_the_account(cloud, config, monkeypatch):
    monkeypatch.setattr(aws.shutil, "which", lambda name: f"/usr/bin/{name}")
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


@pytest.mark.parametrize(("nebari", "version"), [("2025.10.1", "1.32"), ("2026.3.1", "1.34")])
def test_look_ups_suit_eks_and_the_release(cloud, config_with, nebari, version):
    ids = {"us-east-1c": "use1-az1", "us-east-1a": "use1-az3", "us-east-1b": "use1-az2"}
    zones = [{"ZoneName": name, "ZoneId": each} for name, each in ids.items()]
    cloud.ec2.add_response("describe_availability_zones", {"AvailabilityZones": zones})
    offer_versions(cloud, "1.35", "1.31", "1.34", "1.32", "1.33")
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


def test_the_default_store_and_key_are_the_deployments_own(cloud, config):
    sign_in(cloud)

    assert aws.default_state_url(config) == f"s3://{BUCKET}?region=us-west-2"
    assert aws.default_secrets_provider(config) == f"awskms://{ALIAS}?region=us-west-2"


def test_awkward_names_give_valid_and_distinct_buckets(cloud, config_with):
    names = [("My_Lab", "dev"), ("my-lab", "dev"), ("demo", "a" * 50), ("demo", "a" * 51)]
    urls = set()
    for project, namespace in names:
        sign_in(cloud)
        config = config_with({"project_name": project, "namespace": namespace})
        urls.add(aws.default_state_url(config))

    assert len(urls) == len(names)
    assert all(re.fullmatch(r"s3://[a-z0-9-]{3,63}\?region=us-west-2", url) for url in urls)


def expect_bucket_settings(cloud):
    blocks = ("BlockPublicAcls", "IgnorePublicAcls", "BlockPublicPolicy", "RestrictPublicBuckets")
    encrypted = {"Rules": [{"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"}}]}
    settings = {
        "public_access_block": {"PublicAccessBlockConfiguration": dict.fromkeys(blocks, True)},
        "bucket_encryption": {"ServerSideEncryptionConfiguration": encrypted},
        "bucket_tagging": {"Tagging": ANY},
        "bucket_versioning": {"VersioningConfiguration": {"Status": "Enabled"}},
    }
    for name, setting in settings.items():
        cloud.s3.add_response(f"put_{name}", {}, OURS | setting)


@pytest.mark.parametrize(
    ("region", "place"),
    [
        ("eu-west-1", {"CreateBucketConfiguration": {"LocationConstraint": "eu-west-1"}}),
        ("us-east-1", {}),
    ],
)
def test_a_new_store_is_private_encrypted_and_versioned(cloud, config_with, region, place):
    sign_in(cloud)
    cloud.s3.add_client_error("head_bucket", "404", expected_params=OURS)
    cloud.s3.add_response("create_bucket", {}, {"Bucket": BUCKET, **place})
    expect_bucket_settings(cloud)

    aws.create_state_store(config_with({**UNSET, f"{BLOCK}.region": region}))


def test_a_half_made_store_is_finished_and_a_finished_one_left_alone(cloud, config):
    for versioning in ({}, {"Status": "Enabled"}):
        sign_in(cloud)
        cloud.s3.add_response("head_bucket", {})
        cloud.s3.add_response("get_bucket_versioning", versioning)
        if not versioning:
            expect_bucket_settings(cloud)

        aws.create_state_store(config)


def test_another_accounts_bucket_is_never_used(cloud, config):
    sign_in(cloud)
    cloud.s3.add_client_error("head_bucket", "403", "Forbidden", expected_params=OURS)

    with pytest.raises(RepotError, match=f"HeadBucket on the bucket {BUCKET} .403."):
        aws.create_state_store(config)


def expect_new_key(cloud):
    cloud.kms.add_client_error("describe_key", "NotFoundException")
    cloud.kms.add_response("create_key", {"KeyMetadata": {"KeyId": "new"}})


def test_the_key_is_made_once(cloud, config):
    expect_new_key(cloud)
    cloud.kms.add_response("create_alias", {}, {"AliasName": ALIAS, "TargetKeyId": "new"})
    cloud.kms.add_response("describe_key", {"KeyMetadata": {"KeyId": "new", "KeyState": "Enabled"}})

    aws.create_secrets_key(config)
    aws.create_secrets_key(config)


def test_a_key_that_lost_the_race_for_its_name_is_deleted(cloud, config):
    expect_new_key(cloud)
    cloud.kms.add_client_error("create_alias", "AlreadyExistsException")
    cloud.kms.add_response("schedule_key_deletion", {}, {"KeyId": "new"})

    aws.create_secrets_key(config)


def test_a_key_on_its_way_out_is_not_replaced(cloud, config):
    doomed = {"KeyId": "old", "KeyState": "PendingDeletion"}
    cloud.kms.add_response("describe_key", {"KeyMetadata": doomed})

    with pytest.raises(RepotError, match="PendingDeletion"):
        aws.create_secrets_key(config)


def test_a_refusal_names_the_call_and_the_reason(cloud, config):
    cloud.eks.add_client_error("describe_cluster", "AccessDeniedException", "Not for you.")

    with pytest.raises(RepotError, match=r"DescribeCluster \(AccessDeniedException\). Not for you"):
        aws.existing_cluster(config)


@pytest.mark.parametrize(
    "code", ["ExpiredToken", "InvalidClientTokenId", "InvalidSignatureException", "AuthFailure"]
)
def test_rejected_credentials_are_not_repeated(cloud, config, code):
    cloud.sts.add_client_error("get_caller_identity", code, "x-amz-security-token:MARKER")

    with pytest.raises(RepotError, match=code) as raised:
        aws.principal(config)

    assert "MARKER" not in str(raised.value)


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (exceptions.NoCredentialsError(), "No AWS credentials"),
        (exceptions.ProfileNotFound(profile="lab"), r"profile \(lab\)"),
        (exceptions.PartialCredentialsError(provider="env", cred_var="AWS_KEY"), "AWS_KEY"),
        (exceptions.UnauthorizedSSOTokenError(), "aws sso login"),
        (exceptions.EndpointConnectionError(endpoint_url="https://sts"), "https://sts"),
        (exceptions.CredentialRetrievalError(provider="x", error_msg="MARKER"), "Retrieval"),
        (exceptions.HTTPClientError(error="Invalid header value MARKER"), "HTTPClientError"),
    ],
)
def test_a_failure_names_its_cause_and_no_credential(config, monkeypatch, error, cause):
    def fail(region_name):
        raise error

    monkeypatch.setattr(boto3, "Session", fail)

    with pytest.raises(RepotError, match=cause) as raised:
        aws.principal(config)

    assert "MARKER" not in str(raised.value)
    assert raised.value.__suppress_context__


def test_every_region_that_botocore_knows_has_its_partition():
    known = botocore.session.get_session().get_data("endpoints")["partitions"]
    expected = {region: each["partition"] for each in known for region in each["regions"]}

    assert {region: partition(region) for region in expected} == expected
