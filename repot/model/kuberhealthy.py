"""Kuberhealthy's names. Nebari applies it with no state, so the driver must know them too."""

from repot.model.properties import is_within_component

RELEASE = "kuberhealthy"
LOGICAL_NAME = "healthchecks"
COMPONENT = "repot:services:Healthchecks"
API_VERSION, CHECK_KIND = "comcast.github.io/v1", "KuberhealthyCheck"
CHECK_TYPE = f"kubernetes:{API_VERSION}:{CHECK_KIND}"

_RBAC, _DAEMON_SET = "rbac.authorization.k8s.io/v1", "daemonset-khcheck"
# What the chart renders for Nebari, by API version and kind.
CHART_OBJECTS = {
    ("v1", "ConfigMap"): (RELEASE,),
    ("v1", "Service"): (RELEASE,),
    ("v1", "ServiceAccount"): (RELEASE, _DAEMON_SET, "deployment-sa", "dns-internal-sa"),
    ("apps/v1", "Deployment"): (RELEASE,),
    ("policy/v1", "PodDisruptionBudget"): ("kuberhealthy-pdb",),
    ("monitoring.coreos.com/v1", "ServiceMonitor"): (RELEASE,),
    (_RBAC, "ClusterRole"): (RELEASE, f"{RELEASE}-{_DAEMON_SET}", "dns-internal-service-cr"),
    (_RBAC, "ClusterRoleBinding"): (
        RELEASE,
        f"{RELEASE}-{_DAEMON_SET}",
        "dns-internal-service-crb",
    ),
    (_RBAC, "Role"): ("ds-admin", "deployment-service-role"),
    (_RBAC, "RoleBinding"): (_DAEMON_SET, "deployment-check-rb"),
    (API_VERSION, CHECK_KIND): ("daemonset", "deployment", "dns-status-internal"),
}


def check_name(service: str) -> str:
    return f"{service}-http-check"


def is_part(urn: str) -> bool:
    return is_within_component(urn, COMPONENT)
