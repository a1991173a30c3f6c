"""What the program and the driver both know of outside object storage."""

BUCKET = "aws:s3/bucket:Bucket"
SUBSCRIPTION = "vultr:index/objectStorage:ObjectStorage"
VULTR_KEY_VARIABLE = "VULTR_API_KEY"
# The logical name of the component that has the buckets, which starts each bucket's own.
BUCKETS = "bucket"


def logical_name(user: str, component: str = BUCKETS) -> str:
    """Return a bucket's logical name, from its key under `object_storage.buckets`.

    Refusals use it as their label.
    """
    return f"{component}-{user.replace('_', '-')}"
