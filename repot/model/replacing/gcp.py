"""From the `ForceNew` fields of terraform-provider-google 7.33, for the inputs that we set."""

from repot.model.gcp import CLUSTER, POOL

# Both also have `initialNodeCount`, whose changes we ignore.
REPLACED_BY = {
    CLUSTER: (
        "name",
        "location",
        "project",
        "network",
        "subnetwork",
        "networkingMode",
        "ipAllocationPolicy",
        "privateClusterConfig.masterIpv4CidrBlock",
    ),
    POOL: (
        "name",
        "location",
        "project",
        "cluster",
        "nodeConfig.guestAccelerators",
        "nodeConfig.metadata",
        "nodeConfig.oauthScopes",
        "nodeConfig.preemptible",
        "nodeConfig.serviceAccount",
        "nodeConfig.spot",
    ),
    "gcp:artifactregistry/repository:Repository": ("repositoryId", "location", "project", "format"),
    "gcp:projects/iAMMember:IAMMember": ("project", "role", "member"),
    "gcp:serviceaccount/account:Account": ("accountId", "project"),
}
