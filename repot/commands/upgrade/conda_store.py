"""The step that takes conda-store off MinIO and Bitnami's databases."""

from repot.commands.upgrade.move import DataMove
from repot.deployment.data_jobs import jobs_of, site_of
from repot.model.conda_store import SERVER, WORKER
from repot.model.jobs.conda_store import database_job, files_job
from repot.model.jobs.databases import conda_store_database
from repot.model.releases import NEWEST_RELEASE
from repot.model.upgrades import CONDA_STORE


class CondaStore(DataMove):
    """The step to conda-store on PostgreSQL's and Valkey's own images, with its files on a disk."""

    name = CONDA_STORE
    summary = (
        "Stops conda-store, copies its database and its builds' files, compares each copy, and "
        "starts it on those. Running builds end, and kernels wait until it is back."
    )
    stage = "services"
    old_software = "conda-store on its old stores"
    workloads = (SERVER, WORKER)

    def copy(self) -> None:
        deployment = self.deployment
        site, jobs = site_of(deployment), jobs_of(deployment)
        new = conda_store_database(NEWEST_RELEASE, deployment.config.registry_mirror)
        name = "repot-upgrade-conda-store"
        jobs.run(name, database_job(site, name, new))
        if deployment.config.object_storage is None:
            name = "repot-upgrade-files"
            jobs.run(name, files_job(site, name))
