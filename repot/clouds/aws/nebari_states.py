"""Nebari's bucket of states, and the two kinds of lock on them. Nothing here writes."""

from dataclasses import replace
from typing import Any

from botocore import exceptions

from repot.clouds.aws.calls import calling, error_code, unless
from repot.config import Config
from repot.errors import RepotError
from repot.model.clouds.aws import cluster_name
from repot.model.nebari import NEBARI_STAGES, STATE_STORE
from repot.tfstate.store import StateLock, Store, StoredState

_STATE, _LOCK = ".tfstate", ".tfstate.tflock"


def read_bucket(config: Config) -> Store:
    name = cluster_name(config.project_name, config.namespace)
    bucket = nebari_bucket(name)
    with calling(config, "s3", f" on Nebari's bucket {bucket}") as s3:
        store = read_states(s3, name)
    # A stage is locked before its first state is written.
    stages = {*NEBARI_STAGES, *(each.stage for each in store.states)} - {STATE_STORE}
    locks = _table_locks(config, f"{bucket}-lock", sorted(map(store.place_of, stages)))
    return replace(store, locks=[*store.locks, *locks])


def nebari_bucket(cluster: str) -> str:
    return f"{cluster}-terraform-state"


def read_states(s3: Any, cluster: str) -> Store:
    """Read Nebari's states and lock files from a bucket, on S3 or on DigitalOcean's Spaces."""
    bucket, prefix = nebari_bucket(cluster), f"terraform/{cluster}/"

    def place_of(stage: str) -> str:
        return f"s3://{bucket}/{prefix}{stage}{_STATE}"

    states, locks = [], []
    for key in _keys(s3, bucket, prefix):
        stage = key.removeprefix(prefix).rpartition(_STATE)[0]
        if key.endswith(_STATE):
            content = _state(s3, bucket, key, needed=stage in NEBARI_STAGES)
            states.append(StoredState(stage, place_of(stage), content))
        elif key.endswith(_LOCK) and (
            held := unless({"NoSuchKey"}, s3.get_object, Bucket=bucket, Key=key)
        ):
            locks.append(StateLock(place_of(stage), held["Body"].read()))
    return Store(states=states, locks=locks, place_of=place_of)


def _keys(s3: Any, bucket: str, prefix: str) -> list[str]:
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
    listing = unless({"NoSuchBucket"}, pages.build_full_result)
    if listing is None:
        raise RepotError(
            f"There is no bucket {bucket}, where Nebari would keep this config's states. Check "
            "`project_name`, `namespace` and `terraform_state.type`, or name a folder of states "
            "with --from."
        )
    return [each["Key"] for each in listing.get("Contents", ())]


def _state(s3: Any, bucket: str, key: str, needed: bool) -> bytes:
    try:
        return bytes(s3.get_object(Bucket=bucket, Key=key)["Body"].read())
    except exceptions.ClientError as error:
        if not needed:
            return b""  # Of a plugin's state, the name is enough.
        code = error_code(error)
        if code == "AccessDenied" or code.startswith("KMS."):
            _blame_key(s3, bucket, key, code)
        raise


def _blame_key(s3: Any, bucket: str, key: str, code: str) -> None:
    """Blame the KMS key, if an object's headers can be read and its content cannot."""
    headers = unless({"400", "403"}, s3.head_object, Bucket=bucket, Key=key) or {}
    if "SSEKMSKeyId" in headers or code.startswith("KMS."):
        kms_key = headers.get("SSEKMSKeyId", "of its bucket")
        raise RepotError(
            f"s3://{bucket}/{key} is encrypted with the KMS key {kms_key}, which these "
            f"credentials cannot use ({code}). They need kms:Decrypt on it, and it must be enabled."
        ) from None


def _table_locks(config: Config, table: str, places: list[str]) -> list[StateLock]:
    locks = []
    with calling(config, "dynamodb", f" on Nebari's table of locks, {table}") as dynamodb:
        for place in places:
            row = {"TableName": table, "Key": {"LockID": {"S": place.removeprefix("s3://")}}}
            answer = unless(
                {"ResourceNotFoundException"}, dynamodb.get_item, **row, ConsistentRead=True
            )
            if answer is None:
                break  # Without the table, Nebari can take no lock.
            if "Item" in answer:
                locks.append(StateLock(place, answer["Item"].get("Info", {}).get("S", "")))
    return locks
