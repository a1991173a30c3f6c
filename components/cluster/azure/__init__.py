"""An AKS cluster with its pools, registry and resource group."""

from repot.components.cluster.azure.cluster import AzureCluster, AzureClusterArgs, AzureNetwork
from repot.components.cluster.azure.pools import AzurePool

__all__ = ["AzureCluster", "AzureClusterArgs", "AzureNetwork", "AzurePool"]
