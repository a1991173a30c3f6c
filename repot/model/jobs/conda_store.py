"""The Jobs that copy conda-store's data to release 2027.1's stores. They only read the old ones."""

from dataclasses import replace

from repot.model.conda_store import FILES_FOLDER, MINIO, environments_claim
from repot.model.jobs.backup import MINIO_LABELS
from repot.model.jobs.pods import (
    WORK,
    Database,
    JobSite,
    Manifest,
    Step,
    Volume,
    database_step,
    job_spec,
)

_BEFORE, _AFTER = f"{WORK.path}/before", f"{WORK.path}/after"
# On one disk, this version of MinIO keeps each object as a plain file in its bucket's folder.
_MINIO_FILES = Volume("minio", "/old", MINIO, sub_path="conda-store", read_only=True)


def database_job(site: JobSite, secrets: str, copy: Database) -> Manifest:
    """Return a Job that fills `copy`, and fails unless every table and sequence agrees.

    The database knows each file by its key alone, and the folder keeps the keys.
    """
    old = replace(site.conda_store, image=copy.image)  # A client must be as new as both servers.
    steps = [
        database_step("dump", old, "dump.sh", WORK.path),
        database_step("load", copy, "load.sh", WORK.path),
        database_step("sum", old, "checksums.sh", _BEFORE),
        database_step("compare", copy, "checksums.sh", _AFTER, _BEFORE),
        database_step("end-builds", copy, "end_builds.sh"),
    ]
    return job_spec(site, steps, secrets)


def files_job(site: JobSite, secrets: str) -> Manifest:
    """Return a Job that copies the builds' files from MinIO's disk, and prints their digest.

    The worker must be running, since it serves the environments' volume.
    """
    new = Volume("environments", "/new", environments_claim(site.namespace), sub_path=FILES_FOLDER)
    return _on_files(site, secrets, _MINIO_FILES, new)


def digest_job(site: JobSite, secrets: str) -> Manifest:
    """Return a Job that prints the digest of the files that MinIO has now."""
    return _on_files(site, secrets, _MINIO_FILES)


def _on_files(site: JobSite, secrets: str, *volumes: Volume) -> Manifest:
    step = Step(
        name="files",
        image=site.python_image,
        script="copy_files.py",
        arguments=[volume.path for volume in volumes],
        volumes=volumes,
    )
    return job_spec(site, [step], secrets, MINIO_LABELS)
