"""From `ForceNew` in terraform-provider-ovh 2, in resource_cloud_project_kube*.go."""

from repot.model.ovh import CLUSTER, NODE_POOL

REPLACED_BY = {
    CLUSTER: (
        "ipAllocationPolicy.podsIpv4Cidr",
        "ipAllocationPolicy.servicesIpv4Cidr",
        "kubeProxyMode",
        "privateNetworkId",
        "region",
        "serviceName",
    ),
    NODE_POOL: (
        "antiAffinity",
        "availabilityZones",
        "flavorName",
        "kubeId",
        "monthlyBilled",
        "name",
        "serviceName",
    ),
}
