"""OVHcloud. Nebari never made these, so the rows serve only `repot recover`."""

from repot.clouds.import_rules import ImportRules
from repot.model.clouds.ovh import CLUSTER, NODE_POOL
from repot.tfstate.rows import Row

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


IMPORT_RULES = ImportRules(rows=ROWS)
