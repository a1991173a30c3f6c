"""Bitnami's charts of PostgreSQL, Redis and MinIO, which conda-store has before release 2027.1."""

import pulumi

from repot.components.kit import (
    Chart,
    ChartArgs,
    ChartClaims,
    Component,
    Route,
    RouteArgs,
    Rule,
    Site,
    Texts,
    generate,
)
from repot.components.kit.minio import MINIO_PORT, Minio, MinioArgs
from repot.components.kit.workload import requests
from repot.model.conda_store import MINIO
from repot.model.upgrades import CONDA_STORE

_RELEASE_PREFIX = "nebari-conda-store"
_DATABASE_USER = "postgres"
_BUCKET = "conda-store"
# Every object has a key such as logs/<build>.log. The bucket's own address would list them.
_DOWNLOADS = f"Method(`GET`, `HEAD`) && Path(`/{_BUCKET}/{{kind:[a-z]+}}/{{file:[^/.][^/]*}}`)"
# The server decodes %2F, which the last releases of Traefik 2.11 leave encoded when they match.
_INTERNAL_PAGES = "{internal:(?:/|%2[Ff])+(?:metrics|celery|docs|redoc|openapi)}"
PUBLIC_PATHS = f"PathPrefix(`/conda-store`) && !PathPrefix(`/conda-store{_INTERNAL_PAGES}`)"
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


def declare_database(owner: Component, site: Site) -> Texts:
    """Declare PostgreSQL, and return conda-store's settings for it."""
    password = generate(owner, "postgresql-password", "the password to conda-store's database")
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
        "postgres-service": Chart(owner.part("postgresql"), chart, owner.child()).release_name,
        "postgres-username": _DATABASE_USER,
        "postgres-password": password,
    }


def declare_queue(owner: Component, site: Site, password: pulumi.Output[str]) -> Texts:
    """Declare Redis, and return conda-store's settings for it."""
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
    release = Chart(owner.part("redis"), chart, owner.child()).release_name
    return {"redis-service": pulumi.Output.concat(release, "-master"), "redis-password": password}


def declare_minio(
    owner: Component, site: Site, host: pulumi.Input[str], size: pulumi.Input[str]
) -> Texts:
    """Declare MinIO, and return conda-store's settings for it."""
    store = MinioArgs(
        site=site,
        release_name=MINIO,
        buckets=[_BUCKET],
        size=size,
        holds="conda-store's lock files, archives and build logs",
    )
    minio = Minio(owner.part("minio"), store, owner.child())
    if not site.release.is_current(CONDA_STORE):
        # Browsers download from MinIO itself, by links that conda-store signs.
        rule = Rule(
            service=minio.release_name, port=MINIO_PORT, paths=_DOWNLOADS, names_namespace=True
        )
        route = RouteArgs(site=site, name="minio-api", host=host, rules=[rule], entry_point="minio")
        Route(owner.part("minio"), route, owner.child())
    return {
        "minio-service": minio.release_name,
        "minio-username": minio.user,
        "minio-password": minio.password,
    }
