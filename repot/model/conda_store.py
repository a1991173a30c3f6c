"""The names of conda-store's objects, which the program and the driver both know."""

SERVER, WORKER = "nebari-conda-store-server", "nebari-conda-store-worker"
SETTINGS_SECRET = "conda-store-secret"
MINIO = "nebari-conda-store-minio"  # Before release 2027.1, it has the builds' files.
# From release 2027.1, this folder of the environments' volume has them. Users' servers mount the
# folders beside it by their own and their groups' names, in which no colon is allowed.
FILES_FOLDER = "repot:files"


def environments_claim(namespace: str) -> str:
    """Return the name of the claim through which any pod can mount the built environments."""
    return f"conda-store-{namespace}-share"
