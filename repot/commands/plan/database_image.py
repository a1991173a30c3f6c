"""Finds the image that Keycloak 26's database runs, where its chart asked only for `latest`."""

from contextlib import suppress

from repot.deployment.data_jobs import database_image
from repot.deployment.deployment import Deployment
from repot.deployment.helm_releases import stored_releases
from repot.errors import RepotError
from repot.model.keycloak import DATABASE_RELEASE
from repot.model.older_pins import UNPINNED_DATABASE


def running_image(deployment: Deployment) -> str | None:
    """Return it by its digest, unless it is pinned already or no pod tells."""
    releases = stored_releases(deployment.backend.states["identity"]).values()
    if database_image(deployment) or all(each["name"] != DATABASE_RELEASE for each in releases):
        return None
    with suppress(RepotError):  # An outage must not block its own repair.
        cluster = deployment.cluster()
        for pod in cluster.listed(
            cluster.core.list_namespaced_pod,
            deployment.config.namespace,
            field_selector=f"metadata.name={DATABASE_RELEASE}-postgresql-0",
        ):
            for status in pod.status.container_statuses or ():
                digest = (status.image_id or "").partition("@")[2]
                if digest and pod.spec.containers[0].image.endswith("/postgresql:latest"):
                    return f"{UNPINNED_DATABASE.removesuffix(':latest')}@{digest}"
    return None
