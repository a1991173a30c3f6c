"""The databases that a platform's Jobs dump and restore."""

from repot.model.images import mirrored
from repot.model.jobs.pods import Database
from repot.model.keycloak import DATABASE_RELEASE
from repot.model.releases import RELEASES, UNPINNED_DATABASE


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
