"""The Jobs of a backup and of a restore. Each part of a backup is one snapshot of restic's."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from repot.model import upgrades
from repot.model.conda_store import FILES_FOLDER, MINIO, environments_claim
from repot.model.jobs.pods import GIVEN, Database, JobSite, Manifest, Step, Volume, job_spec
from repot.model.releases import NEWEST_RELEASE, SoftwareRelease

KEYCLOAK, HUB, CONDA_STORE, HOME = PARTS = ("keycloak", "hub", "conda-store", "home")
# On each CronJob, with its part as the value.
PART_LABEL = "repot/backup-part"
# Among a Job's own files.
SECRETS_FILE, PAD_FILE = "repot-secrets.json", "repot-pad"
# The first tag of every snapshot that can be restored.
FORMAT_TAG = "repot-1"
OCCUPIED_STATUS = 20

# The generated secret from which a deployment's origin comes, and the one that older releases use.
ORIGIN_SECRET, _OLDER_ORIGIN_SECRET = "backup-origin", "conda-store-postgresql-password"
# The step of the upgrade that brings each part's database to the newest release.
_STEP_OF_PART = {KEYCLOAK: upgrades.IDENTITY, CONDA_STORE: upgrades.CONDA_STORE, HUB: upgrades.HUB}
MINIO_LABELS = {"app.kubernetes.io/instance": MINIO}
_OBJECTS = f"/backup/{CONDA_STORE}/objects"
_HUB_DISK = Volume("hub", "/hub", "hub-db-dir")
_OWN_JOB = {"fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.labels['job-name']"}}


def origin_of(secrets: Mapping[str, str]) -> str:
    """Return a hash that tells a deployment from an earlier one of its name, even if restored."""
    secret = secrets.get(_OLDER_ORIGIN_SECRET) or secrets[ORIGIN_SECRET]
    return hashlib.sha256(secret.encode()).hexdigest()[:8]


def release_tag(release: SoftwareRelease) -> str:
    """Return the name by which a backup knows the software that wrote its data.

    During an upgrade it also has the steps that have changed a database, as in 2026.3+identity.
    """
    if release.name == NEWEST_RELEASE.name:
        return release.name
    return "+".join([release.name, *filter(release.is_current, _STEP_OF_PART.values())])


def release_of_part(tag: str, part: str) -> str:
    """Return the release that wrote one part's database, from a `release_tag`."""
    name, *steps = tag.split("+")
    return NEWEST_RELEASE.name if _STEP_OF_PART[part] in steps else name


def folder(part: str) -> str:
    return f"/backup/{part}"


def backup_job(site: JobSite, part: str, secrets: str, settings: Mapping[str, str]) -> Manifest:
    """Return the Job that backs one part up.

    `settings` are variables of backup.sh, and ORIGIN comes with the Secret's.
    """
    scratch, steps = _scratch(part), []
    if database := _database(site, part):
        kept = [f"{GIVEN}/{SECRETS_FILE}"] if part == KEYCLOAK else []
        dump = _postgres("dump", database, scratch, *kept)
        steps.append(replace(dump, has_secrets=bool(kept)))
    if part == HUB:
        steps.append(
            Step(
                name="dump",
                image=site.python_image,
                script="copy_database.py",
                arguments=[_HUB_DISK.path, scratch.path],
                volumes=[_HUB_DISK, scratch],
            )
        )
    volumes = [replace(each, read_only=True) for each in _volumes(site, part)]
    release = release_tag(site.release)
    env = {"PART": part, "PARTS": "+".join(site.parts), "RELEASE": release, "JOB": _OWN_JOB}
    env |= {"FORMAT": FORMAT_TAG, **settings}
    steps.append(_restic(site, "backup", [], [*volumes, *([scratch] if steps else [])], env))
    beside = {"component": "hub"} if part == HUB else _beside_minio(site, part)
    return job_spec(site, steps, secrets, beside)


def list_job(site: JobSite, secrets: str) -> Manifest:
    return job_spec(site, [_restic(site, "list", [FORMAT_TAG])], secrets)


def vacancy_job(site: JobSite, secrets: str, within: str) -> Manifest:
    """Return a Job that ends with `OCCUPIED_STATUS` if a restore of this part would overwrite."""
    return job_spec(site, [_vacancy(site, within)], secrets)


def verify_job(site: JobSite, secrets: str, paths: Mapping[str, str]) -> Manifest:
    """Return a Job that reads all that is under a path in each snapshot."""
    return job_spec(site, [_restic(site, "verify", _flat(paths))], secrets)


def secrets_job(site: JobSite, secrets: str, snapshot: str) -> Manifest:
    """Return a Job that prints the generated secrets, encrypted, since logs are collected."""
    scratch = _scratch(KEYCLOAK)
    reveal = Step(
        name="print",
        image=site.python_image,
        script="print_padded.py",
        arguments=[f"{scratch.path}/{SECRETS_FILE}", f"{GIVEN}/{PAD_FILE}"],
        volumes=[scratch],
        has_secrets=True,
    )
    return job_spec(site, [_fetch(site, snapshot, [scratch]), reveal], secrets)


def database_job(site: JobSite, secrets: str, part: str, snapshot: str) -> Manifest:
    """Return the Job that replaces all of a database, or nothing. Its clients must be stopped."""
    scratch = _scratch(part)
    if database := _database(site, part):
        load = _postgres("load", database, scratch)
    else:
        load = Step(
            name="load",
            image=site.restic_image,
            script="place_database.sh",
            arguments=[scratch.path, _HUB_DISK.path],
            volumes=[_HUB_DISK, scratch],
        )
    return job_spec(site, [_fetch(site, snapshot, [scratch]), load], secrets)


def environments_job(site: JobSite, secrets: str, snapshot: str) -> Manifest:
    """Return the Job that restores the built environments, and the builds' files."""
    volumes = _volumes(site, CONDA_STORE)
    if site.has_bucket or _has_minio(site):
        step = _fetch(site, snapshot, volumes)
        return job_spec(site, [step], secrets, _beside_minio(site, CONDA_STORE))
    # An older release's backup has the files from MinIO, in a folder of their own.
    files = replace(volumes[0], path=_OBJECTS, sub_path=FILES_FOLDER)
    close = Step(
        name="close",
        image=site.restic_image,
        script="close_files.sh",
        arguments=[files.path],
        volumes=[files],
    )
    return job_spec(site, [_fetch(site, snapshot, [*volumes, files]), close], secrets)


def home_job(
    site: JobSite, secrets: str, snapshot: str, within: str, overwrite: bool, beside: str | None
) -> Manifest:
    """Return the Job that restores files.

    `within` is a folder such as home/ada, or empty for all. `beside` is a new one in that.
    """
    volumes = _volumes(site, HOME)
    if within:
        parent, _, name = f"{folder(HOME)}/{within}".rpartition("/")
        pattern = "".join(f"\\{each}" if each in "\\*?[" else each for each in name)
        arguments = [snapshot, parent, name, pattern, beside or ""]
        step = _restic(site, "restore_folder", arguments, volumes)
    else:
        step = _fetch(site, snapshot, volumes)
    guard = [] if overwrite or beside else [_vacancy(site, within)]
    return job_spec(site, [*guard, step], secrets)


def _vacancy(site: JobSite, within: str) -> Step:
    folders = [within] if within else ["home", "shared"]
    return Step(
        name="vacancy",
        image=site.restic_image,
        script="vacancy.sh",
        arguments=[str(OCCUPIED_STATUS), *(f"{folder(HOME)}/{each}" for each in folders)],
        volumes=_volumes(site, HOME),
    )


def _volumes(site: JobSite, part: str) -> list[Volume]:
    if part == HOME:
        return [Volume("home", folder(part), f"jupyterhub-{site.namespace}-share")]
    if part != CONDA_STORE:
        return []
    built = environments_claim(site.namespace)
    environments = Volume("environments", f"{folder(part)}/environments", built)
    objects = Volume("objects", _OBJECTS, MINIO, sub_path="conda-store")
    return [environments, objects] if _has_minio(site) else [environments]


def _has_minio(site: JobSite) -> bool:
    return not (site.has_bucket or site.release.is_current(upgrades.CONDA_STORE))


def _beside_minio(site: JobSite, part: str) -> dict[str, str] | None:
    return MINIO_LABELS if part == CONDA_STORE and _has_minio(site) else None


def _scratch(part: str) -> Volume:
    return Volume("dump", f"{folder(part)}/dump")


def _database(site: JobSite, part: str) -> Database | None:
    return {KEYCLOAK: site.keycloak, CONDA_STORE: site.conda_store}.get(part)


def _postgres(name: str, database: Database, scratch: Volume, *more: str) -> Step:
    return Step(
        name=name,
        image=database.image,
        script=f"{name}.sh",
        arguments=[scratch.path, *more],
        env=database.variables,
        volumes=[scratch],
    )


def _fetch(site: JobSite, snapshot: str, volumes: Sequence[Volume]) -> Step:
    return _restic(site, "restore", [snapshot, *(each.path for each in volumes)], volumes)


def _restic(
    site: JobSite,
    name: str,
    arguments: Sequence[str],
    volumes: Sequence[Volume] = (),
    env: Mapping[str, Any] | None = None,
) -> Step:
    if site.repository_claim:
        claim, path = site.repository_claim
        volumes = [*volumes, Volume("repository", path, claim)]
    return Step(
        name=name.replace("_", "-"),
        image=site.restic_image,
        script=f"{name}.sh",
        arguments=arguments,
        env={"RESTIC_CACHE_DIR": "/tmp/cache", "RESTIC_HOST": site.deployment, **(env or {})},
        volumes=volumes,
        has_secrets=True,
    )


def _flat(pairs: Mapping[str, str]) -> list[str]:
    return [word for pair in pairs.items() for word in pair]
