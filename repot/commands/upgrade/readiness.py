"""What in a config keeps a deployment from release 2027.1, and at which step."""

from repot.config import Config
from repot.config.backup import left_out
from repot.config.keys import dotted
from repot.config.release import NEWEST_VERSIONS
from repot.config.software import hub_image
from repot.config.unsupported import unsupported
from repot.deployment.deployment import Deployment
from repot.errors import RefusedError
from repot.model import upgrades
from repot.model.jobs.backup import KEYCLOAK
from repot.model.releases import NEWEST_RELEASE

# The old software needs the keys that start with these until that step replaces it.
_NEEDED_UNTIL = {
    "argo_workflows": upgrades.ARGO,
    "conda_store": upgrades.CONDA_STORE,
    "default_images": upgrades.HUB,
    "ingress": upgrades.TRAEFIK,
    "monitoring.minio_enabled": upgrades.MONITORING,
    "monitoring.overrides": upgrades.MONITORING,
    "security": upgrades.IDENTITY,
}
# For these, removing the key is no remedy.
_NOT_CARRIED = {
    "storage.type": "CephFS",
    "jhub_apps.enabled": "jhub-apps",
}


def _retired_keys(config: Config) -> dict[str, str]:
    """Return the config's keys that release 2027.1 refuses, each with its advice."""
    hub = {"jupyterhub": hub_image(config, NEWEST_RELEASE)}
    upgraded = config.model_copy(
        update={
            "nebari_version": NEWEST_VERSIONS[0],
            "default_images": config.default_images.model_copy(update=hub),
        }
    )
    found = (*unsupported(upgraded), *config.conda_store.ignored_storage(config))
    return {dotted(it.path): it.message.partition("; ")[2] for it in found}


def dead_end(config: Config) -> str | None:
    """Return a message if the deployment has something that release 2027.1 cannot carry."""
    found = [
        f"{_NOT_CARRIED[key]} (`{key}`)" for key in _retired_keys(config) if key in _NOT_CARRIED
    ]
    if key := left_out(config).get(KEYCLOAK):
        found.append(f"a Keycloak database of your own (`{key}`)")
    if not found:
        return None
    return (
        f"Release 2027.1 cannot carry {' or '.join(found)}, so this deployment can go only as far "
        "as release 2026.3. That release and its own keep working."
    )


def require_ready_for(step: str, deployment: Deployment) -> None:
    """Refuse a step while the config has a key that its software cannot honour.

    The keys that only a later step cannot honour get a warning.
    """
    if message := dead_end(deployment.config):  # It may have been added while a step was under way.
        raise RefusedError(message)
    now = []
    for key, advice in _retired_keys(deployment.config).items():
        last = next((at for start, at in _NEEDED_UNTIL.items() if key.startswith(start)), step)
        if upgrades.STEPS.index(last) > upgrades.STEPS.index(step):
            later = f"Just before the step {last}, `{key}` must change: {advice}."
            deployment.say("warning", None, later)
        else:
            now.append(f"`{key}`: {advice}.")
    if now:
        raise RefusedError("\n".join([f"Edit the config before the step {step}.", *now]))
