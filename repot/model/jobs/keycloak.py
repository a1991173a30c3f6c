"""The Jobs that take Keycloak's database from version 15 to 26. They only read the old one."""

from repot.model.jobs.pods import Database, JobSite, Manifest, Step, Volume, job_spec
from repot.model.keycloak import BOT_USER

_WORK = Volume("work", "/work")
_BEFORE, _AFTER = f"{_WORK.path}/before", f"{_WORK.path}/after"


def migration_job(site: JobSite, secrets: str, copy: Database, image: str) -> Manifest:
    """Return a Job that fills `copy`, has this image migrate it, and prints the old digest."""
    trial = Step(
        name="migrate",
        image=image,
        script="try_keycloak.sh",
        arguments=[_WORK.path],
        env={
            "BOT_USER": BOT_USER,
            "KC_DB_URL": f"jdbc:postgresql://{copy.host}/{copy.name}",
            "KC_DB_USERNAME": copy.user,
            "KC_DB_PASSWORD": copy.password,
        },
        volumes=[_WORK],
        has_secrets=True,
    )
    steps = [
        _step("dump", site.keycloak, "dump.sh", _WORK.path),
        _step("load", copy, "load.sh", _WORK.path),
        _step("list", copy, "inventory.sh", _BEFORE),
        trial,
        _step("compare", copy, "inventory.sh", _AFTER, _BEFORE),
    ]
    return job_spec(site, steps, secrets)


def digest_job(site: JobSite, secrets: str) -> Manifest:
    """Return a Job that prints the digest of what the old database has now."""
    return job_spec(site, [_step("list", site.keycloak, "inventory.sh", _BEFORE)], secrets)


def _step(name: str, database: Database, script: str, *arguments: str) -> Step:
    return Step(
        name=name,
        image=database.image,
        script=script,
        arguments=arguments,
        env=database.variables,
        volumes=[_WORK],
    )
