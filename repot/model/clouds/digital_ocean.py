"""What the driver and the program both know of DigitalOcean."""

from repot.model.clouds.provider import Provider, PulumiPackage
from repot.model.nodes import GROUP_LABEL

CLUSTER = "digitalocean:index/kubernetesCluster:KubernetesCluster"
NODE_POOL = "digitalocean:index/kubernetesNodePool:KubernetesNodePool"

POOL_LABEL = "doks.digitalocean.com/node-pool"
# By this tag the provider tells the pool that is part of the cluster's own resource.
INLINE_TAG = "terraform:default-node-pool"
VERSION_KEY = "digital_ocean.kubernetes_version"

# From `ForceNew` in terraform-provider-digitalocean 2.99, in digitalocean/kubernetes/.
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

PROVIDER = Provider(
    block="digital_ocean",
    package=PulumiPackage(
        name="digitalocean",
        data_kinds={
            CLUSTER: "cluster",
            "digitalocean:index/spacesBucket:SpacesBucket": "bucket",
        },
        replaced_by=REPLACED_BY,
        summaries={
            CLUSTER: (
                "Kubernetes {version}",
                "{region}",
                "{nodePool.minNodes} to {nodePool.maxNodes} {nodePool.size}",
            ),
            NODE_POOL: ("{minNodes} to {maxNodes} {size}",),
        },
    ),
    is_nebaris=True,
    default_region="nyc3",
    group_labels=(POOL_LABEL, GROUP_LABEL),
    disk_driver="dobs.csi.digitalocean.com",
    # DigitalOcean's own default is billed, and cannot be switched off again.
    new_defaults={"ha": False},
)
