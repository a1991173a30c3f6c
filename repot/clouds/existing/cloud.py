"""A cluster that someone else made, reached through the operator's kubeconfig."""

import os
from typing import Any

from kubernetes import client

from repot.clouds.kubernetes.cluster import Cluster
from repot.clouds.kubernetes.state_secrets import LABEL, read_secrets
from repot.clouds.preflight import Preflight
from repot.clouds.stored import Store
from repot.config import Config
from repot.errors import RepotError
from repot.model.properties import Properties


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


preflight = Preflight


def running_version(config: Config) -> None:
    """The cluster is its operator's to upgrade."""


upgrade_version = running_version


def require_unchanged(config: Config, outputs: Properties) -> None:
    """The cluster stack has no settings."""


def node_group(type_: str, inputs: Properties) -> None:
    """The nodes are the business of the cluster's owner."""


def kube_context(config: Config) -> str | None:
    assert config.existing is not None
    return config.existing.kube_context


def existing_cluster(config: Config) -> str | None:
    taken = Cluster(context=kube_context(config)).has_namespace(config.namespace)
    return f"the namespace {config.namespace}" if taken else None


def nebari_states(config: Config) -> Store:
    return states_in(Cluster(context=kube_context(config)), config)


def states_in(cluster: Cluster, config: Config) -> Store:
    namespace = os.environ.get("KUBE_NAMESPACE") or "default"  # As OpenTofu's backend chooses it.
    api = cluster.core.api_client
    # Leases come last, so that a deploy that starts meanwhile is seen.
    calls = cluster.core.list_namespaced_secret, client.CoordinationV1Api(api).list_namespaced_lease
    try:
        found = [
            each for call in calls for each in cluster.listed(call, namespace, label_selector=LABEL)
        ]
    except RepotError as error:
        raise RepotError(
            f"Nebari's states cannot be read without listing the Secrets and Leases of the "
            f"namespace {namespace}. {error}"
        ) from None
    items = api.sanitize_for_serialization(found)
    where = f"the cluster at {api.configuration.host}"
    return read_secrets(items, config.deployment_name, namespace, where)


def default_state_url(config: Config) -> None:
    """State is kept in a folder."""


def default_secrets_provider(config: Config) -> None:
    """There is no key service, so a passphrase is needed."""
