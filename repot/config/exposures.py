"""What a deployment leaves unprotected, with the remedy for each."""

from collections.abc import Iterator

from repot.config.lock import Lock
from repot.config.root import Config
from repot.model.clouds.registry import PROVIDERS
from repot.model.upgrades import HARDEN, NETWORK

_HARDEN = "`repot upgrade harden` closes that."
_AS_NEBARI_LEFT_IT = (
    "Any notebook can reach every home directory over NFS, and over SFTP.",
    "Any user can alter shared environments, and read conda-store's secrets from a build.",
    "Any user can read every log, and the logs hold session cookies.",
    "Pods do not verify the platform's certificate.",
)
_WORKFLOWS = "Any developer can run a workflow with any account, Secret or privilege."


def exposures(config: Config, lock: Lock) -> Iterator[str]:
    """Yield one or two sentences for each."""
    if not lock.is_hardened:
        holes = [*_AS_NEBARI_LEFT_IT, *([_WORKFLOWS] if config.argo_workflows.enabled else [])]
        yield from (f"{hole} {_HARDEN}" for hole in holes)
    if not lock.has_taken(HARDEN):
        if config.release == "2025.10":
            yield f"Keycloak's database has the password `keycloak`, unless you set one. {_HARDEN}"
        yield f"Secrets that users could read are still in use. {_HARDEN}"
    if lock.is_hardened and config.argo_workflows.runs_controller(hardened=True):
        yield "With `allow_impersonation`, a developer's workflow can act as any other user."
    provider = PROVIDERS[config.provider]
    if not lock.has_taken(NETWORK) and provider.older_cluster_exposure:
        yield provider.older_cluster_exposure
    has_snapshots = lock.is_hardened and provider.disk_driver
    if not (has_snapshots or (config.backup and config.backup.schedule)):
        yield "Nothing is backed up on a schedule. Set `backup.repository` and `backup.schedule`."
