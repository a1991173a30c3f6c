"""How an S3-compatible service outside the cluster is reached."""

from dataclasses import dataclass

import pulumi


@dataclass(frozen=True, kw_only=True)
class ObjectService:
    """An S3-compatible service, with the keys to it."""

    endpoint: pulumi.Input[str]
    """The service's scheme, host and any port."""
    region: pulumi.Input[str]
    """The region that requests are signed for."""
    access_key_id: pulumi.Input[str]
    """The ID of a key that can make and use buckets."""
    secret_access_key: pulumi.Input[str]
    """The secret of that key."""


@dataclass(frozen=True, kw_only=True)
class OutsideBucket:
    """One bucket on a service outside the cluster."""

    service: ObjectService
    """The service that has the bucket."""
    name: pulumi.Input[str]
    """The bucket's name."""
