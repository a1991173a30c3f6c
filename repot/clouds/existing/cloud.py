"""A cluster that someone else made, reached through the operator's kubeconfig."""

import os

from kubernetes import client

from repot.clients.kubernetes.cluster import Cluster
from repot.clients.kubernetes.state_secrets import LABEL, read_secrets
from repot.clouds.base import Cloud
from repot.config import Config
from repot.config.lock import CLUSTER_TARGET
from repot.errors import RepotError
from repot.tfstate.store import Store


class ExistingCloud(Cloud):
    """The driver's calls to an existing cluster."""

    orphans = None

    def target(self, config: Config) -> dict[str, str]:
        # Unlike a context's name or an address, this is the same everywhere and for ever.
        return {CLUSTER_TARGET: Cluster(context=self.kube_context(config)).uid()}

    def kube_context(self, config: Config) -> str | None:
        assert config.existing is not None
        return config.existing.kube_context

    def existing_cluster(self, config: Config) -> str | None:
        taken = Cluster(context=self.kube_context(config)).has_namespace(config.namespace)
        return f"the namespace {config.namespace}" if taken else None

    def nebari_states(self, config: Config) -> Store:
        return states_in(Cluster(context=self.kube_context(config)), config)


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
