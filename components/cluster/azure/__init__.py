"""An AKS cluster with its pools, registry and resource group."""

from repot.components.cluster.azure.cluster import AzureCluster, AzureClusterArgs, Network
from repot.components.cluster.azure.pools import PoolSpec

__all__ = ["AzureCluster", "AzureClusterArgs", "Network", "PoolSpec"]
