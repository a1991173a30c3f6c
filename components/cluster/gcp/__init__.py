"""A GKE cluster, and all that it needs of its project."""

from repot.components.cluster.gcp.cluster import GcpCluster, GcpClusterArgs
from repot.components.cluster.gcp.network import Network, PodRanges, Privacy
from repot.components.cluster.gcp.pools import PoolSpec

__all__ = ["GcpCluster", "GcpClusterArgs", "Network", "PodRanges", "PoolSpec", "Privacy"]
