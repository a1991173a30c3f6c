"""The default state store on a cloud whose object storage speaks S3."""

import hashlib
import re
from urllib.parse import urlsplit

from botocore.exceptions import BotoCoreError, ClientError

from repot.clouds.aws.calls import unless
from repot.errors import RepotError
from repot.state.s3_store import cause, s3_client

_ENCRYPTION = {"Rules": [{"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"}}]}


def bucket_url(bucket: str, endpoint: str, region: str) -> str:
    return f"s3://{bucket}?endpoint={endpoint}&region={region}&s3ForcePathStyle=true"


def state_bucket(deployment: str, owner: str) -> str:
    """Return the name of the state bucket.

    Bucket names are shared by all customers, and have at most 63 lower-case characters.
    """
    fitted = re.sub(r"[^a-z0-9-]", "-", deployment.lower())[:40]
    digest = hashlib.sha256(f"{owner} {deployment}".encode()).hexdigest()
    return f"repot-state-{fitted}-{digest[:8]}"


def create_bucket(url: str, *, encrypted: bool) -> None:
    """Make a private, versioned bucket. It is in no stack, so no plan or destroy can empty it."""
    name = urlsplit(url).netloc
    try:
        s3 = s3_client(url)
        # Not a HEAD, which would also find a stranger's public bucket of this name.
        if name not in [each["Name"] for each in s3.list_buckets().get("Buckets", ())]:
            unless({"BucketAlreadyOwnedByYou"}, s3.create_bucket, Bucket=name, ACL="private")
        elif s3.get_bucket_versioning(Bucket=name).get("Status") == "Enabled":
            return  # Versioning comes last. What its owner has changed since then stays.
        if encrypted:
            s3.put_bucket_encryption(Bucket=name, ServerSideEncryptionConfiguration=_ENCRYPTION)
        s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
    except (BotoCoreError, ClientError) as error:
        raise RepotError(
            f"The state bucket {name} cannot be made: {cause(url, error).rstrip('.')}. The keys "
            "must be able to list and create buckets. Or make one yourself, and set `state.url`."
        ) from None
