"""The step that takes conda-store off MinIO and Bitnami's databases."""

from collections.abc import Callable
from functools import partial

from repot.commands.upgrade.move import DataMove
from repot.deployment.data_jobs import jobs_of, pauses_of, site_of
from repot.errors import RepotError
from repot.model.conda_store import SERVER, WORKER
from repot.model.jobs.conda_store import database_job, digest_job, files_job
from repot.model.jobs.databases import conda_store_database
from repot.model.jobs.pods import JobSite, Manifest
from repot.model.releases import NEWEST_RELEASE
from repot.model.upgrades import CONDA_STORE


class CondaStore(DataMove):
    """The step to conda-store on PostgreSQL's and Valkey's own images, with its files on a disk.

    The files are copied while conda-store runs, and only checked once it has stopped. The worker
    serves the environments' volume, and its own disk may be in another zone than MinIO's.
    """

    name = CONDA_STORE
    summary = (
        "Copies the builds' files from MinIO, stops conda-store, copies its database, compares "
        "each copy, and starts it on those. Kernels wait while it is stopped. Choose a time when "
        "no environment is being built."
    )
    stage = "services"
    old_software = "conda-store on its old stores"
    workloads = (SERVER, WORKER)

    _copied: str | None = None  # The digest of MinIO's files as they were copied.

    def copy_ahead(self) -> None:
        if self.deployment.config.object_storage is None:
            self.deployment.say("notice", None, "Copying the builds' files from MinIO.")
            pauses_of(self.deployment).await_ready(WORKER)
            self._copied = self._run("files", files_job)

    def copy(self) -> None:
        config = self.deployment.config
        has_minio = config.object_storage is None
        if has_minio and self._run("recheck", digest_job) != self._copied:
            raise RepotError(
                "A build wrote to MinIO after its files were copied. Wait until no environment is "
                "being built. The files that have been copied are not copied again."
            )
        self.deployment.say("notice", None, "Copying conda-store's database.")
        new = conda_store_database(NEWEST_RELEASE, config.registry_mirror)
        self._run("database", partial(database_job, copy=new))

    def _run(self, part: str, job: Callable[[JobSite, str], Manifest]) -> str:
        """Run a Job, and return the last line that it printed."""
        name = f"repot-upgrade-conda-store-{part}"
        printed = jobs_of(self.deployment).run(name, job(site_of(self.deployment), name))
        return printed.strip().rpartition("\n")[2]
