"""A GKE cluster, and all that it needs of its project."""

from repot.components.cluster.gcp.cluster import GcpCluster, GcpClusterArgs
from repot.components.cluster.gcp.network import GcpNetwork, GcpPodRanges, GcpPrivacy
from repot.components.cluster.gcp.pools import GcpPool

__all__ = ["GcpCluster", "GcpClusterArgs", "GcpNetwork", "GcpPodRanges", "GcpPool", "GcpPrivacy"]
