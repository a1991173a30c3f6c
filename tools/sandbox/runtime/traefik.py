"""Traefik 2.11 serves no route until it can also watch the kinds that 2.9 does not have."""

from repot.components.addons.traefik_schemas import SPECS
from tools.sandbox.control_plane import Api

_GROUP, _RBAC = "traefik.io", "rbac.authorization.k8s.io"
_ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def allow_newer_release(api: Api) -> None:
    """No object of these kinds is ever made."""
    schema = {"openAPIV3Schema": _ANYTHING}
    for kind in SPECS:
        plural = f"{kind.lower()}s"
        spec = {
            "group": _GROUP,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}],
        }
        definition = {"metadata": {"name": f"{plural}.{_GROUP}"}, "spec": spec}
        api.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
    named = {"metadata": {"name": _GROUP}}
    rule = {"apiGroups": [_GROUP], "resources": ["*"], "verbs": ["get", "list", "watch"]}
    api.call("POST", f"/apis/{_RBAC}/v1/clusterroles", {**named, "rules": [rule]})
    binding = {
        "roleRef": {"apiGroup": _RBAC, "kind": "ClusterRole", "name": _GROUP},
        "subjects": [{"apiGroup": _RBAC, "kind": "Group", "name": "system:serviceaccounts"}],
    }
    api.call("POST", f"/apis/{_RBAC}/v1/clusterrolebindings", named | binding)
