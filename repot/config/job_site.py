"""From a config to what the Jobs that handle its data need to know."""

from collections.abc import Mapping

from repot.config.backup import Backup, left_out
from repot.config.root import Config
from repot.model.images import mirrored
from repot.model.jobs.backup import PARTS
from repot.model.jobs.databases import conda_store_database, keycloak_database
from repot.model.jobs.pods import JobSite
from repot.model.releases import RELEASES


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
