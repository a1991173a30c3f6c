import json

import pytest

from repot.config import load_config, validate_config
from tests.support import REMOVED, edited

S3 = {
    "endpoint": "https://s3.example.com",
    "access_key_id": "marker",
    "secret_access_key": "marker2",
}
VULTR = {"type": "vultr", "cluster_id": 2, "tier_id": 4}
LOKI = "monitoring.overrides.loki.loki.storage"


@pytest.fixture
def report(write_config):
    def validated(block, key, value):
        path = write_config(changes=edited({"object_storage": block}, {key: value}))
        return validate_config(path, environ={"AWS_SECRET_ACCESS_KEY": "the-operators"})

    return validated


@pytest.mark.parametrize(
    ("block", "key", "value", "cause"),
    [
        (S3, "object_storage.secret_access_key", REMOVED, "AWS_* is not read"),
        (S3, "object_storage.secret_access_key", "", "not empty"),
        (S3, "object_storage.secret_access_key", "marker{{ 1 }}", "brace"),
        (S3, "object_storage.access_key_id", "marker\n", "line break"),
        (S3, "object_storage.endpoint", REMOVED, "is required"),
        (S3, "object_storage.endpoint", "s3.example.com", "such as https://"),
        (S3, "object_storage.endpoint", "https://s3.example.com/bucket", "no path"),
        (S3, "object_storage.endpoint", "https://me:marker@s3.example.com", "or keys"),
        (S3, "object_storage.endpoint", "https://s3.example.com:70000", "such as https://"),
        (S3, "object_storage.tier_id", 1, "only for `type: vultr`"),
        (S3, "object_storage.buckets.loki", "Logs", "lower-case"),
        (S3, "object_storage.buckets.loki", "demo-dev-conda-store", "conda-store's bucket too"),
        (VULTR, "object_storage.cluster_id", REMOVED, "is required"),
        (VULTR, "object_storage.endpoint", "https://s3.example.com", "only for `type: s3`"),
        (VULTR, "object_storage.region", "ewr1", "only for `type: s3`"),
        (S3, "conda_store.extra_settings.S3Storage.bucket_name", "own", "another store"),
        (S3, f"{LOKI}.s3.endpoint", "https://own.example.com", "another store"),
    ],
)
def test_wrong_setting_is_refused_by_its_key(report, block, key, value, cause):
    (error,) = report(block, key, value).errors

    assert error.key == key
    assert cause in error.message and "marker" not in error.message


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("object_storage.endpoint", "http://s3.example.com"),
        ("monitoring.overrides.minio", {"podLabels": {"a": "b"}}),
    ],
)
def test_doubtful_setting_is_warned_of(report, key, value):
    found = report(S3, key, value)

    assert (found.errors, [each.key for each in found.warnings]) == ([], [key])


def test_name_too_long_for_a_bucket_asks_for_one(report):
    (error,) = report(S3, "namespace", "n" * 50).errors

    assert error.key == "object_storage.buckets.conda_store"


def test_keys_can_come_from_the_environment_and_are_always_masked(write_config):
    block = edited(S3, {"secret_access_key": REMOVED})
    given = {"NEBARI_SECRET__object_storage__secret_access_key": "marker-supplied"}

    config = load_config(write_config(changes={"object_storage": block}), environ=given)

    assert {"marker", "marker-supplied"} <= config.secret_texts()
    assert "marker" not in json.dumps(config.masked())
