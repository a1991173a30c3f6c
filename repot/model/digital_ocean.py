"""What the driver and the program both know of DigitalOcean."""

CLUSTER = "digitalocean:index/kubernetesCluster:KubernetesCluster"
NODE_POOL = "digitalocean:index/kubernetesNodePool:KubernetesNodePool"

POOL_LABEL = "doks.digitalocean.com/node-pool"
# By this tag the provider tells the pool that is part of the cluster's own resource.
INLINE_TAG = "terraform:default-node-pool"
VERSION_KEY = "digital_ocean.kubernetes_version"
