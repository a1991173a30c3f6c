"""What the driver and the program both know of OVHcloud."""

from collections.abc import Mapping
from typing import Any

from repot.errors import RefusedError
from repot.model.clouds.provider import Project, Provider, PulumiPackage

CLUSTER = "ovh:CloudProject/kube:Kube"
NODE_POOL = "ovh:CloudProject/kubeNodePool:KubeNodePool"

# Keys that the cluster stack records in its `details`.
NETWORK, NODES_SUBNET, PLAN = "private_network.id", "private_network.nodes_subnet_id", "plan"


def require_same_settings(recorded: Mapping[str, Any] | None, now: Mapping[str, str]) -> None:
    """Refuse a change to a setting that the cluster keeps for life.

    The provider plans an update, which it then ignores or fails on.
    """
    if not recorded or recorded.get(NETWORK) != now.get(NETWORK):
        return  # Another network means another cluster, which is the guard's business.
    for key in (NODES_SUBNET, PLAN):
        if (was := recorded.get(key)) != now.get(key):
            raise RefusedError(
                f"`ovh.{key}` was {was or 'not set'} when the cluster was made, and OVHcloud "
                "cannot change it. Put it back."
            )


# From `ForceNew` in terraform-provider-ovh 2, in resource_cloud_project_kube*.go.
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

PROVIDER = Provider(
    block="ovh",
    package=PulumiPackage(
        name="ovh",
        data_kinds={
            CLUSTER: "cluster",
            "ovh:CloudProject/storage:Storage": "bucket",
        },
        replaced_by=REPLACED_BY,
        summaries={
            CLUSTER: ("Kubernetes {version}", "{region}", "the plan {plan}"),
            NODE_POOL: ("{minNodes} to {maxNodes} {flavorName}",),
        },
    ),
    default_region="GRA11",
    project=Project("OVH_CLOUD_PROJECT_SERVICE", "0" * 32),
    disk_driver="cinder.csi.openstack.org",
)
