"""The step that takes Keycloak off its chart, and its database off Bitnami's."""

from repot.commands.upgrade.move import DataMove
from repot.deployment.data_jobs import jobs_of, site_of
from repot.deployment.helm_releases import stored_releases
from repot.errors import RefusedError
from repot.model.images import mirrored
from repot.model.jobs.databases import keycloak_database
from repot.model.jobs.keycloak import migration_job
from repot.model.releases import LAST_OF_NEBARI, NEWEST_RELEASE
from repot.model.upgrades import IDENTITY
from repot.model.values import value_at

_JOB = "repot-upgrade-identity"


class Identity(DataMove):
    """The step to Keycloak and PostgreSQL on their makers' own images."""

    name = IDENTITY
    summary = (
        "Stops Keycloak, migrates a copy of its database on PostgreSQL 18, compares the two, and "
        "starts the current Keycloak on the copy. Nobody can sign in meanwhile."
    )
    stage = "identity"
    old_software = "Keycloak on its old database"
    retires = ("keycloak",)  # The chart's release, which has no claim.
    workloads = (LAST_OF_NEBARI.keycloak_workload,)
    new_workloads = (NEWEST_RELEASE.keycloak_workload,)

    def require_ready(self) -> None:
        super().require_ready()
        # The config may have lost the override that the running server still has.
        usual = keycloak_database(LAST_OF_NEBARI, None).host
        for inputs in stored_releases(self.deployment.backend.states[self.stage]).values():
            host = value_at(inputs, "values.database.hostname")
            if host and host.partition(".")[0] != usual:
                raise RefusedError(
                    "Keycloak runs on a database of your own, and this step can copy only repot's."
                )

    def copy(self) -> None:
        deployment = self.deployment
        mirror = deployment.config.registry_mirror
        image = mirrored(NEWEST_RELEASE.images["keycloak"], mirror)
        new = keycloak_database(NEWEST_RELEASE, mirror)
        deployment.say("notice", None, "Migrating a copy of Keycloak's database.")
        variables = {"BOT_PASSWORD": deployment.output(self.stage, "bot_password")}
        job = migration_job(site_of(deployment), _JOB, new, image)
        jobs_of(deployment).run(_JOB, job, variables, {})
