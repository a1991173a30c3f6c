"""What lets several deployments share one cluster."""

import hashlib

from repot.model.traefik import NEWER_GROUP, OLDER_GROUP

CRD = "kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition"
# On the namespace of each deployment whose cluster-wide objects have names of their own.
PLATFORM_LABEL = "repot/platform"
# Every deployment declares the same CRDs in these groups, and the last one removes them.
SHARED_GROUPS = ("gateway.dask.org", OLDER_GROUP, NEWER_GROUP)

_LONGEST_SUFFIX = 12  # Prometheus's chart cuts its names at 26 characters.


def suffix_of(namespace: str) -> str:
    """Return what ends the names of a deployment's cluster-wide objects."""
    if len(namespace) <= _LONGEST_SUFFIX:
        return namespace
    return f"{namespace[:6]}{_digest(namespace)[:6]}"


def node_port_of(namespace: str) -> int:
    """Return a port for the deployment's node exporter, which listens on each node itself."""
    return 19100 + int(_digest(namespace), 16) % 900


def _digest(namespace: str) -> str:
    return hashlib.sha256(namespace.encode()).hexdigest()
