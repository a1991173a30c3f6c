import io
from types import SimpleNamespace

import boto3
import botocore.session
import pytest
from botocore.stub import Stubber

from repot.clouds.aws.cloud import AwsCloud
from repot.config import load_config
from repot.errors import RepotError
from repot.model.nebari import NEBARI_STAGES, SERVICES
from tests.migrate.states import LOCK

aws = AwsCloud()

BUCKET, PREFIX = "demo-dev-terraform-state", "terraform/demo-dev/"
KEY = f"{PREFIX}{SERVICES}.tfstate"


@pytest.fixture(scope="module")
def clients():
    session = botocore.session.get_session()
    keys = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing"}
    return {name: session.create_client(name, "us-west-2", **keys) for name in ("dynamodb", "s3")}


@pytest.fixture
def cloud(clients, monkeypatch):
    """Any call that a test has not queued fails, and so would any write."""
    session = SimpleNamespace(client=lambda service, config: clients[service])
    monkeypatch.setattr(boto3, "Session", lambda region_name: session)
    with Stubber(clients["s3"]) as s3, Stubber(clients["dynamodb"]) as dynamodb:
        yield SimpleNamespace(s3=s3, dynamodb=dynamodb)
    s3.assert_no_pending_responses()
    dynamodb.assert_no_pending_responses()


@pytest.fixture
def config(write_config):
    return load_config(write_config("aws"))


def list_keys(cloud, *keys, **answer):
    cloud.s3.add_response("list_objects_v2", {"Contents": [{"Key": key} for key in keys], **answer})


def serve(cloud, key, content):
    cloud.s3.add_response(
        "get_object", {"Body": io.BytesIO(content)}, {"Bucket": BUCKET, "Key": key}
    )


def no_table(cloud):
    cloud.dynamodb.add_client_error("get_item", "ResourceNotFoundException")


def test_every_state_under_the_prefix_is_read(cloud, config):
    list_keys(cloud, KEY, f"{KEY}.backup", IsTruncated=True, NextContinuationToken="next")
    list_keys(cloud, f"{PREFIX}mlflow.tfstate")
    serve(cloud, KEY, b"ours")
    serve(cloud, f"{PREFIX}mlflow.tfstate", b"a plugin's")
    no_table(cloud)

    store = aws.nebari_states(config)

    assert [(each.stage, each.origin, each.content) for each in store.states] == [
        (SERVICES, f"s3://{BUCKET}/{KEY}", b"ours"),
        ("mlflow", f"s3://{BUCKET}/{PREFIX}mlflow.tfstate", b"a plugin's"),
    ]
    assert store.locks == []


def test_project_that_starts_with_aws_is_escaped(cloud, write_config):
    where = {"Bucket": "aawsome-dev-terraform-state", "Prefix": "terraform/aawsome-dev/"}
    cloud.s3.add_response("list_objects_v2", {}, where)
    no_table(cloud)

    store = aws.nebari_states(load_config(write_config("aws", {"project_name": "awsome"})))

    assert store.place_of(SERVICES) == f"s3://{where['Bucket']}/{where['Prefix']}{SERVICES}.tfstate"


def test_missing_bucket_is_named(cloud, config):
    cloud.s3.add_client_error("list_objects_v2", "NoSuchBucket")

    with pytest.raises(RepotError, match=f"no bucket {BUCKET}.*`project_name`"):
        aws.nebari_states(config)


@pytest.mark.parametrize("code", ["AccessDenied", "KMS.DisabledException"])
def test_key_that_cannot_be_used_is_named(cloud, config, code):
    list_keys(cloud, KEY)
    cloud.s3.add_client_error("get_object", code)
    cloud.s3.add_response("head_object", {"SSEKMSKeyId": "arn:aws:kms:us-west-2:1:key/b7d0"})

    with pytest.raises(RepotError, match=rf"{KEY} .*key/b7d0.*{code}.*kms:Decrypt"):
        aws.nebari_states(config)


def test_denied_object_is_not_blamed_on_the_key(cloud, config):
    list_keys(cloud, KEY)
    cloud.s3.add_client_error("get_object", "AccessDenied")
    cloud.s3.add_client_error("head_object", "403")

    with pytest.raises(RepotError, match=f"refused GetObject on Nebari's bucket {BUCKET}"):
        aws.nebari_states(config)


def test_plugin_whose_state_is_denied_is_still_named(cloud, config):
    list_keys(cloud, f"{PREFIX}mlflow.tfstate")
    cloud.s3.add_client_error("get_object", "AccessDenied")
    no_table(cloud)

    assert [each.stage for each in aws.nebari_states(config).states] == ["mlflow"]


def test_lock_in_the_table_says_who_and_since_when(cloud, config):
    list_keys(cloud)
    for stage in NEBARI_STAGES[1:]:
        key = {"LockID": {"S": f"{BUCKET}/{PREFIX}{stage}.tfstate"}}
        row = {"Item": {**key, "Info": {"S": LOCK}}} if stage == SERVICES else {}
        asked = {"TableName": f"{BUCKET}-lock", "Key": key, "ConsistentRead": True}
        cloud.dynamodb.add_response("get_item", row, asked)

    (lock,) = aws.nebari_states(config).locks

    assert f"{KEY} is locked by ada@laptop since 2025-11-03T09:15:00Z" in lock.describe()
    assert "tofu force-unlock 7f3a" in lock.describe()


def test_lock_in_the_bucket_is_found(cloud, config):
    list_keys(cloud, f"{KEY}.tflock")
    serve(cloud, f"{KEY}.tflock", LOCK.encode())
    no_table(cloud)

    (lock,) = aws.nebari_states(config).locks

    assert f"{KEY} is locked by ada@laptop" in lock.describe()


def test_table_that_cannot_be_read_is_not_taken_for_unlocked(cloud, config):
    list_keys(cloud)
    cloud.dynamodb.add_client_error("get_item", "AccessDeniedException")

    with pytest.raises(RepotError, match=f"table of locks, {BUCKET}-lock"):
        aws.nebari_states(config)
