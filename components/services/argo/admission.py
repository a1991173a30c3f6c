"""The rules by which the API server refuses a workflow that reaches beyond its own pods.

Workflows share a namespace with the platform, and Argo's controller creates whatever pod a user
describes. So the rules judge the pods and claims themselves, however a workflow spelled them.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import RBAC_GROUP, Component, Permission, Site, Values
from repot.model.workflows import OWN_PREFIX, WORKFLOW_LABEL

RUNNER = "argo-workflow-runner"
# With NET_RAW, root could send packets that the pod's firewall never sees.
_CONFINED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["NET_RAW"]}}
_VOLUME_KINDS = ("emptyDir", "downwardAPI", "projected", "secret", "configMap")

_VARIABLES = {
    "pod": "object.spec",
    "first": "object.spec.?initContainers.orValue([])",
    # Every container but the firewall.
    "others": "variables.first.filter(c, c.name != 'firewall') + object.spec.containers",
    "volumes": "object.spec.?volumes.orValue([])",
}


@dataclass(frozen=True, kw_only=True)
class WorkflowPolicyArgs:
    """The arguments of `WorkflowPolicy`."""

    site: Site
    also_allowed: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Platform objects that workflows may use, by kind: Secret, ConfigMap or claim."""


class WorkflowPolicy(Component):
    """The one service account that workflows run as, and the admission policies on their pods."""

    def __init__(
        self, name: str, args: WorkflowPolicyArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:WorkflowPolicy", name, opts)
        self._site = args.site
        self._declare_runner(name)
        self._declare_policy("pods", "pods", _pod_rules(args), _VARIABLES)
        self._declare_policy("claims", "persistentvolumeclaims", _CLAIM_RULES, {})
        self.register_outputs({})

    def _declare_runner(self, name: str) -> None:
        metadata = self._site.metadata(RUNNER)
        reports = Permission(["argoproj.io"], ["workflowtaskresults"], ["create", "patch"])
        account = k8s.core.v1.ServiceAccount(
            name, metadata=metadata, image_pull_secrets=[{"name": "extcrcreds"}], opts=self.child()
        )
        role = k8s.rbac.v1.Role(name, metadata=metadata, rules=[reports.rule()], opts=self.child())
        k8s.rbac.v1.RoleBinding(
            name,
            metadata=metadata,
            role_ref={"apiGroup": RBAC_GROUP, "kind": "Role", "name": role.metadata.name},
            subjects=[{"kind": "ServiceAccount", **self._site.metadata(account.metadata.name)}],
            opts=self.child(),
        )

    def _declare_policy(
        self, part: str, resource: str, rules: Mapping[str, str], variables: Mapping[str, str]
    ) -> None:
        namespace = self._site.namespace
        metadata = {"name": f"repot-workflow-{part}-{namespace}"}
        created = {
            "apiGroups": [""],
            "apiVersions": ["v1"],
            "operations": ["CREATE"],
            "resources": [resource],
        }
        spec: dict[str, Any] = {
            "failurePolicy": "Fail",
            "matchConstraints": {
                "matchPolicy": "Equivalent",
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
                "objectSelector": {
                    "matchExpressions": [{"key": WORKFLOW_LABEL, "operator": "Exists"}]
                },
                "resourceRules": [created | {"scope": "Namespaced"}],
            },
            "validations": [{"message": said, "expression": rule} for said, rule in rules.items()],
        }
        if variables:
            spec["variables"] = [{"name": key, "expression": it} for key, it in variables.items()]
        policy = k8s.admissionregistration.v1.ValidatingAdmissionPolicy(
            self.part(part), metadata=metadata, spec=spec, opts=self.child()
        )
        k8s.admissionregistration.v1.ValidatingAdmissionPolicyBinding(
            self.part(part),
            metadata=metadata,
            spec={"policyName": policy.metadata.name, "validationActions": ["Deny"]},
            opts=self.child(),
        )


def conforming_values(site: Site) -> Values:
    """Return the chart's values with which an ordinary workflow meets the rules."""
    patch = json.dumps({"initContainers": [site.firewall()]})
    # A workflow's own patch replaces the first. A workflow made from a template gets only the last.
    defaults = {"podSpecPatch": patch, "templateDefaults": {"podSpecPatch": patch}}
    return {
        "controller": {"workflowDefaults": {"spec": {"serviceAccountName": RUNNER, **defaults}}},
        "executor": {"securityContext": _CONFINED},
        "mainContainer": {"securityContext": _CONFINED},
        "workflow": {"rbac": {"create": False}},  # The chart's role may enter any pod.
    }


_CLAIM_RULES = {
    "A workflow's claim must start empty, and cannot choose its volume.": (
        "!has(object.spec.dataSource) && !has(object.spec.dataSourceRef)"
        " && !has(object.spec.selector) && object.spec.?volumeName.orValue('') == ''"
    )
}


def _pod_rules(args: WorkflowPolicyArgs) -> dict[str, str]:
    """Return each rule in CEL, by the message with which it refuses."""

    def is_allowed(kind: str, holder: str, key: str = "name", *more: str) -> str:
        name, listed = f"{holder}.{key}", json.dumps([*args.also_allowed.get(kind, ()), *more])
        is_listed = f" || {name} in {listed}" if listed != "[]" else ""
        return f"(!has({holder}) || {name}.startsWith('{OWN_PREFIX}'){is_listed})"

    def in_variables(kind: str, field: str) -> str:
        single = is_allowed(kind, f"e.valueFrom.{field}KeyRef")
        return (
            f"variables.others.all(c, c.?env.orValue([]).all(e, !has(e.valueFrom) || {single})"
            f" && c.?envFrom.orValue([]).all(e, {is_allowed(kind, f'e.{field}Ref')}))"
        )

    def in_volumes(direct: str, projected: str) -> str:
        sources = f"v.?projected.?sources.orValue([]).all(s, {projected})"
        return f"variables.volumes.all(v, {direct} && {sources})"

    secrets = in_volumes(
        is_allowed("Secret", "v.secret", "secretName"), is_allowed("Secret", "s.secret")
    )
    config_maps = in_volumes(
        is_allowed("ConfigMap", "v.configMap"),
        is_allowed("ConfigMap", "s.configMap", "name", "kube-root-ca.crt"),
    )
    kinds = " || ".join(f"has(v.{kind})" for kind in (*_VOLUME_KINDS, "persistentVolumeClaim"))
    claims = is_allowed("claim", "v.persistentVolumeClaim", "claimName")
    named = f"whose names start with {OWN_PREFIX}"
    return {
        f"A workflow runs as the service account {RUNNER}, and no other.": (
            f"variables.pod.serviceAccountName == '{RUNNER}'"
        ),
        "A workflow cannot mount a host path, NFS or any other storage but a claim.": (
            f"variables.volumes.all(v, {kinds})"
        ),
        f"A workflow can use only Secrets {named}.": (
            f"{secrets} && {in_variables('Secret', 'secret')}"
        ),
        f"A workflow can use only ConfigMaps {named}.": (
            f"{config_maps} && {in_variables('ConfigMap', 'configMap')}"
        ),
        f"A workflow can mount only claims {named}. Those that it makes start with its own name.": (
            f"variables.volumes.all(v, {claims})"
        ),
        **_privilege_rules(),
        # With a platform pod's labels, it would join that pod's Service and get its traffic.
        "The labels of a workflow's pods must start with the word workflow.": (
            "object.metadata.labels.all(key, key.startsWith('workflow'))"
        ),
        "A workflow must keep its first init container, the firewall, as the defaults give it. "
        "Set podSpecPatch on the workflow or on a template, but not on both.": _firewall_rule(
            args.site
        ),
    }


def _privilege_rules() -> dict[str, str]:
    def is_usual(context: str) -> str:
        profiles = (
            f"{context}.?{profile}.?type.orValue('RuntimeDefault') == 'RuntimeDefault'"
            for profile in ("seccompProfile", "appArmorProfile")
        )
        return " && ".join([*profiles, f"!{context}.?seLinuxOptions.hasValue()"])

    on_host = " || ".join(
        f"variables.pod.?{field}.orValue(false)" for field in ("hostNetwork", "hostPID", "hostIPC")
    )
    context = "c.?securityContext"
    return {
        "A workflow cannot use its node's network, processes or ports.": (
            f"!({on_host})"
            " && variables.others.all(c, c.?ports.orValue([]).all(p, p.?hostPort.orValue(0) == 0))"
        ),
        "A workflow cannot have privileges, added capabilities or a system priority.": (
            f"{is_usual('variables.pod.?securityContext')}"
            " && !variables.pod.?priorityClassName.orValue('').startsWith('system-')"
            f" && variables.others.all(c, {is_usual(context)}"
            f" && !{context}.?privileged.orValue(false)"
            f" && {context}.?procMount.orValue('Default') == 'Default'"
            f" && size({context}.?capabilities.?add.orValue([])) == 0)"
        ),
        "Each container of a workflow must list NET_RAW in securityContext.capabilities.drop.": (
            f"variables.others.all(c, {context}.?capabilities.?drop.orValue([])"
            ".exists(dropped, dropped in ['NET_RAW', 'ALL']))"
        ),
    }


def _firewall_rule(site: Site) -> str:
    """Return the condition that a pod's first init container is the firewall.

    Argo gives every init container its own variables and folder, and those are harmless.
    """
    firewall, first = site.firewall(), "variables.first[0]"
    conditions = [
        "size(variables.first) > 0",
        *(f"{first}.{key} == {json.dumps(firewall[key])}" for key in ("name", "image", "command")),
        *(f"!has({first}.{key})" for key in ("args", "envFrom", "ports", "restartPolicy")),
        f"{first}.?env.orValue([]).all(e, e.name.startsWith('ARGO_') && !has(e.valueFrom))",
        f"{first}.?volumeMounts.orValue([]).all(m, m.mountPath in"
        " ['/var/run/argo', '/var/run/secrets/kubernetes.io/serviceaccount'])",
    ]
    return " && ".join(conditions)
