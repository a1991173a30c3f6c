"""The Jobs that move Keycloak's database to a later version. They only read the old one."""

from repot.model.jobs.pods import WORK, Database, JobSite, Manifest, Step, database_step, job_spec
from repot.model.keycloak import BOT_USER

_BEFORE, _AFTER = f"{WORK.path}/before", f"{WORK.path}/after"


def migration_job(site: JobSite, secrets: str, copy: Database, image: str) -> Manifest:
    """Return a Job that fills `copy`, has this image migrate it, and prints the old digest."""
    trial = Step(
        name="migrate",
        image=image,
        script="try_keycloak.sh",
        arguments=[WORK.path],
        env={
            "BOT_USER": BOT_USER,
            "KC_DB_URL": f"jdbc:postgresql://{copy.host}/{copy.name}",
            "KC_DB_USERNAME": copy.user,
            "KC_DB_PASSWORD": copy.password,
        },
        volumes=[WORK],
        has_secrets=True,
    )
    steps = [
        database_step("dump", site.keycloak, "dump.sh", WORK.path),
        database_step("load", copy, "load.sh", WORK.path),
        database_step("list", copy, "inventory.sh", _BEFORE),
        trial,
        database_step("compare", copy, "inventory.sh", _AFTER, _BEFORE),
    ]
    return job_spec(site, steps, secrets)


def digest_job(site: JobSite, secrets: str) -> Manifest:
    """Return a Job that prints the digest of what the old database has now."""
    return job_spec(site, [database_step("list", site.keycloak, "inventory.sh", _BEFORE)], secrets)
