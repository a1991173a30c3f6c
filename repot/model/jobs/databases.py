"""The databases that a platform's Jobs dump and restore."""

from repot.model import pins
from repot.model.images import mirrored
from repot.model.jobs.pods import Database
from repot.model.keycloak import DATABASE_RELEASE
from repot.model.older_pins import UNPINNED_DATABASE
from repot.model.releases import SoftwareRelease
from repot.model.upgrades import CONDA_STORE, IDENTITY


def keycloak_database(
    release: SoftwareRelease, mirror: str | None, pinned: str | None = None
) -> Database:
    """Return Keycloak's database. `pinned` is the image that release 2026.3's has kept."""
    if release.is_current(IDENTITY):
        return _current("keycloak", mirror)
    host, key, image = "keycloak-postgresql", "postgresql-password", release.images["postgresql"]
    if release.keycloak_major >= 26:
        host, key, image = f"{DATABASE_RELEASE}-postgresql", "password", pinned or UNPINNED_DATABASE
    image = mirrored(image, mirror)
    return Database(host=host, password_key=key, user="keycloak", name="keycloak", image=image)


def conda_store_database(release: SoftwareRelease, mirror: str | None) -> Database:
    """Return conda-store's database."""
    if release.is_current(CONDA_STORE):
        return _current("conda-store", mirror)
    return Database(
        host="nebari-conda-store-postgresql",
        password_key="postgresql-password",
        user="postgres",
        name="conda-store",
        image=mirrored(release.images["postgresql"], mirror),
    )


def _current(service: str, mirror: str | None) -> Database:
    image = mirrored(pins.IMAGES["database"], mirror)
    host = f"{service}-database"
    return Database(host=host, password_key="password", user=service, name=service, image=image)
