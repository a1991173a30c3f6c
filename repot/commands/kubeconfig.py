"""Reads the cluster's kubeconfig from state."""

from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment.open import open_deployed
from repot.engine.events import OnEvent
from repot.errors import RepotError


def kubeconfig(config: ConfigPath = DEFAULT_CONFIG, *, on_event: OnEvent | None = None) -> str:
    """Return the text of a kubeconfig for the cluster that repot made.

    On some targets it holds a credential.
    """
    deployment = open_deployed(config, on_event)
    exported = deployment.backend.states["cluster"].outputs
    if exported and "kubeconfig" not in exported:
        context = deployment.cloud.kube_context(deployment.config)
        use = f"its context {context}" if context else "its current context"
        raise RepotError(f"This cluster is reached by your own kubeconfig, through {use}.")
    return str(deployment.output("cluster", "kubeconfig"))
