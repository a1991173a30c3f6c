"""Where conda-store keeps its records, its queue of builds, and what they produce."""

from dataclasses import dataclass

import pulumi

from repot.components.kit import (
    Chart,
    ChartArgs,
    ChartClaims,
    Component,
    OutsideBucket,
    Route,
    RouteArgs,
    Rule,
    Site,
    Values,
    generate,
)
from repot.components.kit.minio import MINIO_PORT, Minio, MinioArgs
from repot.components.kit.workload import requests

_RELEASE_PREFIX = "nebari-conda-store"
_DATABASE_USER = "postgres"
_BUCKET = "conda-store"
# Every object has a key such as logs/<build>.log. The bucket's own address would list them.
_DOWNLOADS = f"Method(`GET`, `HEAD`) && Path(`/{_BUCKET}/{{kind:[a-z]+}}/{{file:[^/.][^/]*}}`)"
_NAME_OVERRIDES = ("nameOverride", "fullnameOverride")
_DATABASE_CLAIMS = ChartClaims(
    holds="conda-store's record of every environment",
    shaped_by=(
        "persistence.enabled",
        "persistence.existingClaim",
        "replication.enabled",
        *_NAME_OVERRIDES,
    ),
)
_QUEUE_CLAIMS = ChartClaims(
    holds="conda-store's queue of builds", shaped_by=("master.persistence.enabled",)
)

Settings = dict[str, pulumi.Input[str]]


@dataclass(frozen=True, kw_only=True)
class StoresArgs:
    """The arguments of `Stores`."""

    site: Site
    host: pulumi.Input[str]
    object_storage_size: pulumi.Input[str]
    bucket: OutsideBucket | None = None  # In place of MinIO.


class Stores(Component):
    """The PostgreSQL, Redis and MinIO of conda-store.

    Whatever uses `settings` is deployed after all three.
    """

    def __init__(
        self, name: str, args: StoresArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:conda-store:Stores", name, opts)
        self.settings = self._database(args.site) | self._queue(args.site) | self._objects(args)
        # As extra settings, which Nebari's code obeys too where an import has kept that.
        self.traits: Values = {"S3Storage": _s3_traits(args.bucket)} if args.bucket else {}
        self.register_outputs({})

    def _database(self, site: Site) -> Settings:
        password = generate(self, "postgresql-password", "the password to conda-store's database")
        chart = ChartArgs(
            site=site,
            chart="postgresql",
            release_name=f"{_RELEASE_PREFIX}-postgresql",
            values={
                "image": site.images["postgresql"].bitnami_values(),
                "primary": {"nodeSelector": site.general.node_selector},
                "postgresqlDatabase": "conda-store",
                "postgresqlUsername": _DATABASE_USER,
                "postgresqlPassword": password,
            },
            claims=_DATABASE_CLAIMS,
        )
        return {
            "postgres-service": Chart(self.part("postgresql"), chart, self.child()).release_name,
            "postgres-username": _DATABASE_USER,
            "postgres-password": password,
        }

    def _queue(self, site: Site) -> Settings:
        password = generate(self, "redis-password", "the password to conda-store's queue")
        chart = ChartArgs(
            site=site,
            chart="redis",
            release_name=f"{_RELEASE_PREFIX}-redis",
            values={
                "image": site.images["redis"].bitnami_values(),
                "architecture": "standalone",
                "master": {
                    "nodeSelector": site.general.node_selector,
                    **(requests("20m", "64Mi") if site.hardened else {}),
                },
                "auth": {"password": password},
            },
            claims=_QUEUE_CLAIMS,
        )
        release = Chart(self.part("redis"), chart, self.child()).release_name
        return {
            "redis-service": pulumi.Output.concat(release, "-master"),
            "redis-password": password,
        }

    def _objects(self, args: StoresArgs) -> Settings:
        if args.bucket:  # The code reads these before `traits` go over them.
            return dict.fromkeys(("minio-service", "minio-username", "minio-password"), "")
        store = MinioArgs(
            site=args.site,
            release_name=f"{_RELEASE_PREFIX}-minio",
            buckets=[_BUCKET],
            size=args.object_storage_size,
            holds="conda-store's lock files, archives and build logs",
        )
        minio = Minio(self.part("minio"), store, self.child())
        # Browsers download from MinIO itself, by links that conda-store signs.
        rule = Rule(
            service=minio.release_name, port=MINIO_PORT, paths=_DOWNLOADS, names_namespace=True
        )
        route = RouteArgs(
            site=args.site,
            name="minio-api",
            host=args.host,
            rules=[rule],
            entry_point="minio",
        )
        Route(self.part("minio"), route, self.child())
        return {
            "minio-service": minio.release_name,
            "minio-username": minio.user,
            "minio-password": minio.password,
        }


def _s3_traits(bucket: OutsideBucket) -> Values:
    service = bucket.service
    endpoint = pulumi.Output.from_input(service.endpoint)
    host = endpoint.apply(lambda url: url.partition("://")[2])
    is_secure = endpoint.apply(lambda url: url.startswith("https:"))
    return {
        "bucket_name": bucket.name,
        "region": service.region,
        "access_key": service.access_key_id,
        "secret_key": service.secret_access_key,
        "internal_endpoint": host,
        "internal_secure": is_secure,
        # Browsers are sent here, with a link that is signed for this host.
        "external_endpoint": host,
        "external_secure": is_secure,
    }
