"""Set-once keys that were edited where no lock file or record can tell."""

from collections.abc import Iterator
from contextlib import suppress

from repot.config import Config
from repot.config.lock import STATE_TYPE, cannot_change
from repot.deployment.backend import Backend
from repot.deployment.deployment import Deployment
from repot.deployment.last_applied import read_last_applied
from repot.errors import RepotError
from repot.model.stages import STAGES, stack_name

_ADVICE = "If that deployment is gone, move its state away."


def require_not_renamed(deployment: Deployment) -> None:
    """Refuse a config whose deployment exists under another name, or in another store.

    With no lock file, an edited name or place would look like a new deployment.
    """
    if deployment.is_deployed:
        return
    config, own = deployment.config, deployment.backend
    folder = f"file://{deployment.path.stem}.state"
    beside = _backend(deployment, folder)
    for backend in _places(deployment, beside):
        for name in _deployed_in(backend):
            note = read_last_applied(backend.store, stack_name(name, STAGES[0]))
            was = note["config"] if note else {}
            # A store may be shared. The folder beside a config is not, and neither is a domain.
            is_same_site = note and config.domain and was.get("domain") == config.domain
            is_ours = backend.url == beside.url or (
                note and is_same_site and note["file"] == deployment.path.name
            )
            found = f"Its state is in {backend.url}. {_ADVICE}"
            if is_ours and name != config.deployment_name:
                raise cannot_change(*_renamed(config, name, was), found)
            if name == config.deployment_name and backend is not own:
                if was.get("provider", config.provider) != config.provider:
                    raise cannot_change("provider", was["provider"], found)
                if not config.state.url:
                    kind = "local" if backend is beside else "remote"
                    raise cannot_change(STATE_TYPE, kind, found)


def _places(deployment: Deployment, beside: Backend) -> Iterator[Backend]:
    own, config = deployment.backend, deployment.config
    yield own
    if beside.url != own.url and not config.state.url:
        yield beside
    if beside.url == own.url and (remote := deployment.cloud.default_state_url(config)):
        yield _backend(deployment, remote)


def _backend(deployment: Deployment, url: str) -> Backend:
    config = deployment.config
    return Backend(deployment.path, config, config.deployment_name, url, deployment.emit)


def _deployed_in(backend: Backend) -> list[str]:
    """Return the deployments with anything in them.

    A store that cannot be read is someone else's.
    """
    with suppress(RepotError):
        if backend.store is not None and backend.store.exists():
            counts = backend.engine.resource_counts()
            parts = [name.rpartition(".") for name, count in counts.items() if count]
            return sorted({name for name, _, stage in parts if stage in STAGES})
    return []


def _renamed(config: Config, name: str, was: dict[str, str]) -> tuple[str, str]:
    """Return the key that differs, and its former value."""
    project = was.get("project_name") or name.removesuffix(f"-{config.namespace}")
    if not was and project == name:
        is_same = name.startswith(f"{config.project_name}-")
        project = config.project_name if is_same else name.rpartition("-")[0]
    if project != config.project_name:
        return "project_name", project
    return "namespace", name.removeprefix(f"{project}-")
