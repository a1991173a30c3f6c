"""`object_storage`, as each of three stacks sees it. SDKs are imported only where it is set."""

import asyncio
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module

import pulumi

from repot.components import BucketsArgs, ObjectService, OutsideBucket
from repot.config.object_storage import ObjectStorage
from repot.errors import RepotError
from repot.model.outputs import ClusterOutputs
from repot.stacks.context import Context


def with_subscription(context: Context, outputs: ClusterOutputs) -> ClusterOutputs:
    settings = context.config.object_storage
    if settings is None or settings.type != "vultr":
        return outputs
    with _needing("vultr"):
        from repot.components.storage.vultr import Subscription, SubscriptionArgs

    assert settings.cluster_id and settings.tier_id
    args = SubscriptionArgs(
        label=f"repot-{context.config.deployment_name}",
        cluster_id=settings.cluster_id,
        tier_id=settings.tier_id,
    )
    made = Subscription("object-storage", args)
    keys = pulumi.Output.all(made.access_key_id, made.secret_access_key)
    return replace(
        outputs,
        s3_endpoint=made.endpoint,
        s3_access_key_id=made.access_key_id,
        s3_secret_access_key=made.secret_access_key,
        s3_keys_digest=pulumi.Output.unsecret(keys.apply(lambda both: _digest(*both))),
    )


def buckets_to_make(context: Context) -> BucketsArgs | None:
    settings = context.config.object_storage
    if settings is None:
        return None
    with _needing("vultr" if settings.type == "vultr" else "aws"):
        import_module("pulumi_aws")
    return BucketsArgs(
        service=_service(context, settings),
        location=settings.location,
        names=settings.bucket_names(context.config.deployment_name),
    )


def buckets(context: Context) -> tuple[OutsideBucket, OutsideBucket] | tuple[None, None]:
    """Return the buckets of conda-store and Loki.

    They move only after `storage` has, where the guard sees it.
    """
    settings, made = context.config.object_storage, context.storage
    if settings is None and made.buckets_location is None:
        return None, None
    if settings is None or made.conda_store_bucket is None or made.loki_bucket is None:
        raise _behind("storage")
    if isinstance(made.buckets_location, str) and made.buckets_location != settings.location:
        raise _behind("storage")
    service = _service(context, settings)
    return (
        OutsideBucket(service=service, name=made.conda_store_bucket),
        OutsideBucket(service=service, name=made.loki_bucket),
    )


def _service(context: Context, settings: ObjectStorage) -> ObjectService:
    if settings.type == "s3":
        assert settings.endpoint and settings.access_key_id and settings.secret_access_key
        return ObjectService(
            endpoint=settings.endpoint,
            region=settings.region,
            access_key_id=pulumi.Output.secret(settings.access_key_id.get_secret_value()),
            secret_access_key=pulumi.Output.secret(settings.secret_access_key.get_secret_value()),
        )
    cluster = context.cluster
    if cluster.s3_endpoint is None:
        raise _behind("cluster")
    given = pulumi.Output.all(
        cluster.s3_keys_digest, cluster.s3_access_key_id, cluster.s3_secret_access_key
    )
    current: pulumi.Output[list[str]] = given.apply(lambda each: _if_current(*each))
    keys: pulumi.Output[list[str]] = pulumi.Output.secret(current)
    return ObjectService(
        endpoint=cluster.s3_endpoint,
        region=settings.region,
        access_key_id=keys[0],
        secret_access_key=keys[1],
    )


def _if_current(digest: str, *keys: str) -> pulumi.Output[list[str]]:
    """Return the keys, unless they are outdated.

    A plan passes on the stored secrets, not the planned ones. Outdated ones are unknown.
    """
    if _digest(*keys) == digest:
        return pulumi.Output.from_input(list(keys))
    if not pulumi.runtime.is_dry_run():
        raise _behind("cluster")
    return pulumi.Output(set(), asyncio.sleep(0, []), asyncio.sleep(0, False))


def _digest(*keys: str) -> str:
    """Return a hash of the keys. Vultr generates them, so a fast hash gives nothing away."""
    return hashlib.sha256("\n".join(keys).encode()).hexdigest()[:16]


def _behind(stage: str) -> pulumi.RunError:
    return pulumi.RunError(f"The {stage} stack is behind `object_storage`. Deploy it first.")


@contextmanager
def _needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise RepotError(
            f"`object_storage` needs the package {error.name}. "
            f"Install repot with its extra [{extra}]."
        ) from None
