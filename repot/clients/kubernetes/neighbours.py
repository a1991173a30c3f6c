"""Finds the other deployments on a cluster, which use the same CRDs."""

from collections.abc import Iterable

from repot.clients.kubernetes.cluster import Cluster
from repot.clients.kubernetes.objects import Objects
from repot.model.properties import Properties
from repot.model.shared_cluster import PLATFORM_LABEL


def labelled_namespaces(cluster: Cluster) -> set[str]:
    """Return the namespaces of the deployments that have names of their own."""
    found = cluster.listed(cluster.core.list_namespace, label_selector=PLATFORM_LABEL)
    return {each.metadata.name for each in found if not each.metadata.deletion_timestamp}


def other_users(cluster: Cluster, definitions: Iterable[Properties], namespace: str) -> set[str]:
    """Return the other namespaces that have a deployment, or an object of one of these CRDs."""
    objects, users = Objects(cluster), labelled_namespaces(cluster)
    for spec in (each["spec"] for each in definitions):
        version = f"{spec['group']}/{spec['versions'][0]['name']}"
        found = objects.of_kind(version, spec["names"]["kind"])
        users |= {each["namespace"] for each in found if "namespace" in each}
    return users - {namespace}
