"""From a config to what the Jobs that handle its data need to know."""

from collections.abc import Mapping

from repot.config.backup import Backup, left_out
from repot.config.root import Config
from repot.model.images import mirrored
from repot.model.jobs.backup import PARTS
from repot.model.jobs.pods import Database, JobSite
from repot.model.keycloak import DATABASE_RELEASE
from repot.model.releases import RELEASES, UNPINNED_DATABASE


def job_site(
    config: Config,
    node_selector: Mapping[str, str],
    settings: Backup | None = None,
    database_image: str | None = None,
) -> JobSite:
    """Return what the Jobs need. `database_image` is the identity stack's output of that name."""
    images, mirror = RELEASES[config.release].images, config.registry_mirror
    restic = (settings and settings.image) or images["restic"]
    return JobSite(
        deployment=config.deployment_name,
        namespace=config.namespace,
        release=config.release,
        node_selector=node_selector,
        restic_image=mirrored(restic, mirror),
        python_image=mirrored(config.default_images.jupyterhub, mirror),
        keycloak=keycloak_database(config.release, mirror, database_image),
        conda_store=conda_store_database(config.release, mirror),
        parts=[each for each in PARTS if each not in left_out(config)],
        has_minio=config.object_storage is None,
        repository_claim=(settings.claim, settings.repository)
        if settings and settings.claim
        else None,
    )


def keycloak_database(release: str, mirror: str | None, pinned: str | None = None) -> Database:
    software = RELEASES[release]
    host, key, image = "keycloak-postgresql", "postgresql-password", software.images["postgresql"]
    if "keycloak-database" in software.charts:
        host, key, image = f"{DATABASE_RELEASE}-postgresql", "password", pinned or UNPINNED_DATABASE
    image = mirrored(image, mirror)
    return Database(host=host, password_key=key, user="keycloak", name="keycloak", image=image)


def conda_store_database(release: str, mirror: str | None) -> Database:
    return Database(
        host="nebari-conda-store-postgresql",
        password_key="postgresql-password",
        user="postgres",
        name="conda-store",
        image=mirrored(RELEASES[release].images["postgresql"], mirror),
    )
