import re

import pytest
from botocore.stub import ANY

from repot.clouds.aws.cloud import AwsCloud
from repot.errors import RepotError
from tests.clouds.aws.account import ALIAS, BLOCK, BUCKET, ENABLED, OURS, UNSET, sign_in

aws = AwsCloud()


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
    cloud.s3.add_response("head_bucket", {"ResponseMetadata": {"HTTPStatusCode": 200}}, OURS)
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


def test_the_key_is_made_once_and_waited_for(cloud, config, monkeypatch):
    monkeypatch.setattr("repot.clients.wait.pause", lambda _: None)
    expect_new_key(cloud)
    cloud.kms.add_response("create_alias", {}, {"AliasName": ALIAS, "TargetKeyId": "new"})
    cloud.kms.add_client_error("describe_key", "NotFoundException")
    for _ in range(2):
        cloud.kms.add_response("describe_key", ENABLED)

    aws.create_secrets_key(config)
    aws.create_secrets_key(config)


def test_a_key_that_lost_the_race_for_its_name_is_deleted(cloud, config):
    expect_new_key(cloud)
    cloud.kms.add_client_error("create_alias", "AlreadyExistsException")
    cloud.kms.add_response("schedule_key_deletion", {}, {"KeyId": "new"})
    cloud.kms.add_response("describe_key", ENABLED)

    aws.create_secrets_key(config)


def test_a_key_on_its_way_out_is_not_replaced(cloud, config):
    doomed = {"KeyId": "old", "KeyState": "PendingDeletion"}
    cloud.kms.add_response("describe_key", {"KeyMetadata": doomed})

    with pytest.raises(RepotError, match="PendingDeletion"):
        aws.create_secrets_key(config)
