"""Buckets on an S3-compatible service."""

from collections.abc import Mapping
from dataclasses import dataclass

import pulumi

from repot.components.kit import Component, ObjectService
from repot.model.buckets import logical_name

_HOLDS = {
    "conda_store": "conda-store's lock files, archives and build logs",
    "loki": "the stored logs",
}


@dataclass(frozen=True, kw_only=True)
class BucketsArgs:
    """Buckets for conda-store and Loki, on an S3-compatible service outside the cluster."""

    service: ObjectService
    """The service. It configures a provider, so it must not come from this stack's own
    resources."""
    location: str
    """Any text that changes when the service is another one. A change is refused, since it would
    strand the objects."""
    names: Mapping[str, pulumi.Input[str]]
    """The buckets' names, under the keys `conda_store` and `loki`."""


class Buckets(Component):
    """The buckets of conda-store and Loki. Pulumi makes these, and never deletes one."""

    def __init__(
        self, name: str, args: BucketsArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        import pulumi_aws as aws  # Only a deployment with buckets has it installed.

        super().__init__("repot:storage:Buckets", name, opts)
        provider = self._declare_provider(args.service)
        self.names: dict[str, pulumi.Output[str]] = {}
        for user, holds in _HOLDS.items():
            options = self.child(
                data=holds,
                provider=provider,
                # A new endpoint only updates the provider, which would strand the objects.
                replacement_trigger=args.location,
                # By then that provider leads to the new service, and would delete the wrong one.
                retain_on_delete=True,
            )
            bucket = aws.s3.Bucket(logical_name(user, name), bucket=args.names[user], opts=options)
            self.names[user] = bucket.bucket
        self.register_outputs({})

    def _declare_provider(self, service: ObjectService) -> pulumi.ProviderResource:
        import pulumi_aws as aws

        provider: pulumi.ProviderResource = aws.Provider(
            self.part("service"),
            endpoints=[{"s3": service.endpoint}],
            region=service.region,
            access_key=service.access_key_id,
            secret_key=service.secret_access_key,
            s3_use_path_style=True,
            max_retries=3,  # The default waits for an hour on a wrong address.
            # Each of these would ask Amazon.
            skip_credentials_validation=True,
            skip_metadata_api_check=True,
            skip_region_validation=True,
            skip_requesting_account_id=True,
            opts=self.child(),
        )
        return provider
