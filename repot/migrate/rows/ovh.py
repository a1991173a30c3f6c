"""OVHcloud. Nebari never made these, so the rows serve only `repot recover`."""

from repot.migrate.type_mapping import Row
from repot.model.ovh import CLUSTER, NODE_POOL

ROWS = {
    CLUSTER: Row(
        "ovh_cloud_project_kube",
        ("serviceName", "region", "name"),
        (
            "customizationApiservers",
            "customizationCilium",
            "customizations",
            "ipAllocationPolicy",
            "kubeProxyMode",
            "nodesSubnetId",
            "updatePolicy",
            "version",
        ),
    ),
    NODE_POOL: Row(
        "ovh_cloud_project_kube_nodepool",
        ("kubeId", "name"),
        (
            "attachFloatingIps",
            "autoscalingScaleDownUnneededTimeSeconds",
            "autoscalingScaleDownUnreadyTimeSeconds",
            "autoscalingScaleDownUtilizationThreshold",
        ),
    ),
}
