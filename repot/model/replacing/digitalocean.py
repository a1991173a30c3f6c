"""From `ForceNew` in terraform-provider-digitalocean 2.99, in digitalocean/kubernetes/."""

from repot.model.digital_ocean import CLUSTER, NODE_POOL

REPLACED_BY = {
    # A lower `version` replaces it too. The driver refuses that before it plans.
    CLUSTER: (
        "clusterSubnet",
        "isolatedWorkers",
        "nodePool.gpuPartitionMode",
        "nodePool.size",
        "region",
        "serviceSubnet",
        "vpcUuid",
        "workerSubnetUuid",
    ),
    NODE_POOL: ("clusterId", "gpuPartitionMode", "size"),
}
