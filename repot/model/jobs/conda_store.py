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


def database_job(site: JobSite, secrets: str, copy: Database) -> Manifest:
    """Return a Job that fills `copy`, and fails unless every table and sequence agrees."""
    old = replace(site.conda_store, image=copy.image)  # A client must be as new as both servers.
    steps = [
        database_step("dump", old, "dump.sh", WORK.path),
        database_step("load", copy, "load.sh", WORK.path),
        database_step("sum", old, "checksums.sh", _BEFORE),
        database_step("compare", copy, "checksums.sh", _AFTER, _BEFORE),
    ]
    return job_spec(site, steps, secrets)


def files_job(site: JobSite, secrets: str) -> Manifest:
    """Return a Job that copies the builds' files from MinIO's disk, and reads each one back."""
    old = Volume("minio", "/old", MINIO, sub_path="conda-store", read_only=True)
    new = Volume("environments", "/new", environments_claim(site.namespace), sub_path=FILES_FOLDER)
    step = Step(
        name="copy",
        image=site.python_image,
        script="copy_files.py",
        arguments=[old.path, new.path],
        volumes=[old, new],
    )
    return job_spec(site, [step], secrets, MINIO_LABELS)
