"""The servers of the charts that the releases before 2027.1 have: PostgreSQL and Keycloak.

A placeholder chart's pod has no image to tell what it runs, so its name does.
"""

from collections.abc import Callable
from pathlib import Path

from repot.model.jobs.databases import conda_store_database, keycloak_database
from repot.model.jobs.pods import Database
from repot.model.releases import RELEASES
from tools.sandbox.control_plane import Api, Json
from tools.sandbox.databases import older_keycloak, programs
from tools.sandbox.databases.postgres import Postgres
from tools.sandbox.keycloak.pods import ADMINISTRATORS
from tools.sandbox.runtime.claims import Claims
from tools.sandbox.servers import Daemon

Start = Callable[[str, Path, Path], Daemon]  # Takes the pod's address, its folder and its log.

_OF_15, _OF_26 = (keycloak_database(RELEASES[name], None) for name in ("2025.10", "2026.3"))
_OF_CONDA_STORE = conda_store_database(RELEASES["2025.10"], None)
_DATABASES = {
    _OF_15.host: _OF_15,
    _OF_26.host: _OF_26,
    f"{_OF_CONDA_STORE.host}-postgresql": _OF_CONDA_STORE,
}
_KEYCLOAKS = {
    "keycloak": (programs.KEYCLOAK_15, _OF_15),
    "keycloak-keycloakx": (programs.OLDER_KEYCLOAK_26, _OF_26),
}


def is_keycloak(pod: Json) -> bool:
    return _name(pod) in _KEYCLOAKS


def server_of(api: Api, claims: Claims, pod: Json) -> Start | None:
    """Return what starts a pod's server, if it is one of these."""
    metadata = pod["metadata"]
    namespace = metadata["namespace"]

    def postgres(database: Database) -> Postgres:
        return Postgres(database, api.secret(namespace, database.host)[database.password_key])

    def start_database(address: str, _own: Path, log: Path) -> Daemon:
        sources = (each.get("persistentVolumeClaim") for each in pod["spec"]["volumes"])
        disk = claims.folder(namespace, next(filter(None, sources))["claimName"])
        return postgres(_DATABASES[_name(pod)]).start(disk, address, log)

    def start_keycloak(_address: str, own: Path, log: Path) -> Daemon:
        distribution, database = _KEYCLOAKS[_name(pod)]
        accounts = api.secret(namespace, metadata["annotations"][ADMINISTRATORS])
        return older_keycloak.start(distribution, postgres(database), accounts, own, log)

    if is_keycloak(pod):
        return start_keycloak
    return start_database if _name(pod) in _DATABASES else None


def _name(pod: Json) -> str:
    return str(pod["metadata"].get("labels", {}).get("placeholder"))
