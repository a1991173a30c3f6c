"""The deployment's own bucket for its state, and the KMS key for its secrets."""

import hashlib
import re
from typing import Any

from botocore import exceptions

from repot.clients.wait import wait_until_empty
from repot.clouds.aws.calls import aws_settings, caller, calling, error_code, unless
from repot.config import Config
from repot.errors import RepotError
from repot.model.clouds.aws import project_on_aws

_ALIAS_SECONDS = 300  # KMS is only eventually consistent.


def default_state_url(config: Config) -> str:
    return f"s3://{_bucket(config, caller(config)['Account'])}?region={aws_settings(config).region}"


def default_secrets_provider(config: Config) -> str:
    return f"awskms://{_key_alias(config)}?region={aws_settings(config).region}"


def create_state_store(config: Config) -> None:
    account, region = caller(config)["Account"], aws_settings(config).region
    name = _bucket(config, account)
    # Anyone can take a bucket's name, so each call says whose it must be.
    ours = {"Bucket": name, "ExpectedBucketOwner": account}
    # S3 refuses its default region's name.
    place = {"CreateBucketConfiguration": {"LocationConstraint": region}}
    blocks = ("BlockPublicAcls", "IgnorePublicAcls", "BlockPublicPolicy", "RestrictPublicBuckets")
    encryption = {"Rules": [{"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"}}]}
    tags = [{"Key": key, "Value": value} for key, value in _tags(config).items()]
    with calling(config, "s3", f" on the bucket {name}") as s3:
        if unless({"404", "NoSuchBucket"}, s3.head_bucket, **ours) is None:
            where = {} if region == "us-east-1" else place
            unless({"BucketAlreadyOwnedByYou"}, s3.create_bucket, Bucket=name, **where)
            s3.get_waiter("bucket_exists").wait(**ours)  # A new one takes a moment to be found.
        elif s3.get_bucket_versioning(**ours).get("Status") == "Enabled":
            return  # Versioning comes last. What its owner has changed since then stays.
        s3.put_public_access_block(
            **ours, PublicAccessBlockConfiguration=dict.fromkeys(blocks, True)
        )
        s3.put_bucket_encryption(**ours, ServerSideEncryptionConfiguration=encryption)
        s3.put_bucket_tagging(**ours, Tagging={"TagSet": tags})
        s3.put_bucket_versioning(**ours, VersioningConfiguration={"Status": "Enabled"})


def create_secrets_key(config: Config) -> None:
    alias = _key_alias(config)
    with calling(config, "kms", f" on the key {alias}") as kms:
        if found := unless({"NotFoundException"}, kms.describe_key, KeyId=alias):
            if (state := found["KeyMetadata"]["KeyState"]) != "Enabled":
                raise RepotError(
                    f"The KMS key {alias}, which encrypts this deployment's secrets, is in the "
                    f"state {state}. Cancel any deletion, and enable it."
                )
            return
        key = kms.create_key(
            Description=f"Encrypts the secrets in the state of {config.deployment_name}",
            Tags=[{"TagKey": key, "TagValue": value} for key, value in _tags(config).items()],
        )["KeyMetadata"]["KeyId"]
        try:
            kms.create_alias(AliasName=alias, TargetKeyId=key)
        except exceptions.ClientError as error:
            # Nothing could find this key again, and it would be billed for ever.
            unless({"AccessDeniedException"}, kms.schedule_key_deletion, KeyId=key)
            if error_code(error) != "AlreadyExistsException":  # Another run made one meanwhile.
                raise
        _wait_for_alias(kms, alias)


def _wait_for_alias(kms: Any, alias: str) -> None:
    def unknown() -> list[str]:
        return [] if unless({"NotFoundException"}, kms.describe_key, KeyId=alias) else [alias]

    if wait_until_empty(_ALIAS_SECONDS, unknown):
        raise RepotError(f"KMS does not yet know the new key {alias}. Run this again later.")


def _bucket(config: Config, account: str) -> str:
    """Return the name of the state bucket.

    Bucket names are shared by all accounts, and have at most 63 lower-case characters.
    """
    name = config.deployment_name
    fitted = re.sub(r"[^a-z0-9-]", "-", name.lower())[:30]
    if fitted != name:  # Keeps apart the names that now read the same.
        fitted += f"-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
    return f"repot-state-{fitted}-{account}"


def _key_alias(config: Config) -> str:
    return f"alias/repot-{config.deployment_name}"


def _tags(config: Config) -> dict[str, str]:
    own = {"Project": project_on_aws(config.project_name), "Environment": config.namespace}
    return own | aws_settings(config).tags
