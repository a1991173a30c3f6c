"""Has a state store that repot made delete the old versions of its files."""

from repot.deployment.deployment import Deployment
from repot.errors import RepotError
from repot.state.store import OLD_VERSION_DAYS

# The name of the file that says this was tried. A rule that the owner removes then stays away.
_TRIED = "expiry-tried"


def expire_old_versions(deployment: Deployment) -> None:
    store, cloud, config = deployment.backend.store, deployment.cloud, deployment.config
    if store is None or store.read(_TRIED) is not None:
        return
    try:
        is_ours = deployment.lock.state_url == cloud.default_state_url(config)
        if is_ours and cloud.expire_state_versions(config):
            kept = f"The state store now keeps old versions for {OLD_VERSION_DAYS} days."
            deployment.say("notice", None, kept)
    except RepotError as error:
        deployment.say(
            "warning",
            None,
            "The state store keeps every old version, since no rule to delete those could be "
            f"added: {str(error).rstrip('.')}. Add a lifecycle rule yourself.",
        )
    store.write(_TRIED, b"")
