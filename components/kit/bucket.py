"""How an S3-compatible service outside the cluster is reached."""

from dataclasses import dataclass

import pulumi


@dataclass(frozen=True, kw_only=True)
class ObjectService:
    """An S3-compatible service, with the keys to it."""

    endpoint: pulumi.Input[str]  # Scheme, host and any port.
    region: pulumi.Input[str]
    access_key_id: pulumi.Input[str]
    secret_access_key: pulumi.Input[str]


@dataclass(frozen=True, kw_only=True)
class OutsideBucket:
    """One bucket on a service outside the cluster."""

    service: ObjectService
    name: pulumi.Input[str]
