"""From a config to what the Jobs that handle its data need to know."""

from collections.abc import Mapping

from repot.config.backup import Backup, parts_of
from repot.config.root import Config
from repot.config.software import hub_image
from repot.model.images import mirrored
from repot.model.jobs.databases import conda_store_database, keycloak_database
from repot.model.jobs.pods import JobSite
from repot.model.releases import SoftwareRelease


def job_site(
    config: Config,
    release: SoftwareRelease,
    node_selector: Mapping[str, str],
    settings: Backup | None = None,
    database_image: str | None = None,
) -> JobSite:
    """Return what the Jobs need. `database_image` is the identity stack's output of that name."""
    images, mirror = release.images, config.registry_mirror
    restic = (settings and settings.image) or images["restic"]
    return JobSite(
        deployment=config.deployment_name,
        namespace=config.namespace,
        release=release,
        node_selector=node_selector,
        restic_image=mirrored(restic, mirror),
        python_image=mirrored(hub_image(config, release), mirror),
        keycloak=keycloak_database(release, mirror, database_image),
        conda_store=conda_store_database(release, mirror),
        parts=parts_of(config),
        has_bucket=config.object_storage is not None,
        repository_claim=(settings.claim, settings.repository)
        if settings and settings.claim
        else None,
    )
