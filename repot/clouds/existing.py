"""A cluster that someone else made, reached through the operator's kubeconfig."""

from typing import Any

from repot.clouds.kubernetes import Cluster
from repot.config import Config


def target(config: Config) -> dict[str, str]:
    # Unlike a context's name or an address, this is the same everywhere and for ever.
    return {"Kubernetes cluster": Cluster(context=kube_context(config)).uid()}


def principal(config: Config) -> None:
    """Who may administer the cluster is its owner's business."""


def look_up(config: Config) -> dict[str, Any]:
    return {}


assume = look_up


def live_environment(config: Config) -> dict[str, str]:
    return {}


def kube_context(config: Config) -> str | None:
    assert config.existing is not None
    return config.existing.kube_context


def existing_cluster(config: Config) -> str | None:
    taken = Cluster(context=kube_context(config)).has_namespace(config.namespace)
    return f"the namespace {config.namespace}" if taken else None


def default_state_url(config: Config) -> None:
    """State is kept in a folder."""


def default_secrets_provider(config: Config) -> None:
    """There is no key service, so a passphrase is needed."""
