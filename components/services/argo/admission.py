"""The policies by which the API server refuses a workflow that reaches beyond its own pods.

Argo's controller creates whatever pod a user describes. So the rules judge the pods and claims
themselves, however a workflow spelled them. Each rule is in CEL, under its message.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import RBAC_GROUP, Component, Permission, Site, Values
from repot.model.workflows import OWN_PREFIX, WORKFLOW_LABEL

Rules = Mapping[str, pulumi.Input[str]]

RUNNER = "argo-workflow-runner"
_VOLUME_KINDS = ("emptyDir", "downwardAPI", "projected", "secret", "configMap")

_VARIABLES = {
    "pod": "object.spec",
    "first": "object.spec.?initContainers.orValue([])",
    # Every container but the firewall.
    "others": "variables.first.filter(c, c.name != 'firewall') + object.spec.containers",
    "volumes": "object.spec.?volumes.orValue([])",
}


CLAIM_RULES = {
    "A workflow's claim must start empty, and cannot choose its volume.": (
        "!has(object.spec.dataSource) && !has(object.spec.dataSourceRef)"
        " && !has(object.spec.selector) && object.spec.?volumeName.orValue('') == ''"
    )
}


@dataclass(frozen=True, kw_only=True)
class WorkflowPolicyArgs:
    """The arguments of `WorkflowPolicy`."""

    site: Site  # With the namespace in which the workflows run.
    pod_rules: Rules
    claim_rules: Rules = field(default_factory=lambda: CLAIM_RULES)
    pull_secrets: Sequence[str] = ()


class WorkflowPolicy(Component):
    """The one service account that workflows run as, and the admission policies on their pods."""

    def __init__(
        self, name: str, args: WorkflowPolicyArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:WorkflowPolicy", name, opts)
        self._site = args.site
        self._declare_runner(name, args.pull_secrets)
        self._declare_policy("pods", "pods", args.pod_rules, _VARIABLES)
        self._declare_policy("claims", "persistentvolumeclaims", args.claim_rules, {})
        self.register_outputs({})

    def _declare_runner(self, name: str, pull_secrets: Sequence[str]) -> None:
        metadata = self._site.metadata(RUNNER)
        reports = Permission(["argoproj.io"], ["workflowtaskresults"], ["create", "patch"])
        account = k8s.core.v1.ServiceAccount(
            name,
            metadata=metadata,
            image_pull_secrets=[{"name": secret} for secret in pull_secrets] or None,
            opts=self.child(),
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
        self, part: str, resource: str, rules: Rules, variables: Mapping[str, str]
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


def workflow_defaults(patch: pulumi.Input[str]) -> Values:
    """Return the fields of a workflow's spec that give its pods their account and a patch."""
    # A workflow's own patch replaces the first. A workflow made from a template gets only the last.
    return {
        "serviceAccountName": RUNNER,
        "podSpecPatch": patch,
        "templateDefaults": {"podSpecPatch": patch},
    }


def account_and_volume_rules() -> dict[str, str]:
    kinds = " || ".join(f"has(v.{kind})" for kind in (*_VOLUME_KINDS, "persistentVolumeClaim"))
    return {
        f"A workflow runs as the service account {RUNNER}, and no other.": (
            f"variables.pod.serviceAccountName == '{RUNNER}'"
        ),
        "A workflow cannot mount a host path, NFS or any other storage but a claim.": (
            f"variables.volumes.all(v, {kinds})"
        ),
    }


def secret_rules(also_allowed: Sequence[str] = ()) -> dict[str, str]:
    mounted = in_volumes(
        is_own("v.secret", also_allowed, "secretName"), is_own("s.secret", also_allowed)
    )
    return {
        f"A workflow can use only Secrets whose names start with {OWN_PREFIX}.": (
            f"{mounted} && {in_variables('secret', also_allowed)}"
        )
    }


def is_own(holder: str, also_allowed: Sequence[str], key: str = "name") -> str:
    """Return the condition that an optional reference names an object that workflows may use."""
    name = f"{holder}.{key}"
    is_listed = f" || {name} in {json.dumps(list(also_allowed))}" if also_allowed else ""
    return f"(!has({holder}) || {name}.startsWith('{OWN_PREFIX}'){is_listed})"


def in_variables(source: str, also_allowed: Sequence[str]) -> str:
    """Return the condition that variables read only allowed objects of one kind."""
    single = is_own(f"e.valueFrom.{source}KeyRef", also_allowed)
    return (
        f"variables.others.all(c, c.?env.orValue([]).all(e, !has(e.valueFrom) || {single})"
        f" && c.?envFrom.orValue([]).all(e, {is_own(f'e.{source}Ref', also_allowed)}))"
    )


def in_volumes(direct: str, projected: str) -> str:
    """Return the condition that each volume `v`, and each of its sources `s`, is allowed."""
    sources = f"v.?projected.?sources.orValue([]).all(s, {projected})"
    return f"variables.volumes.all(v, {direct} && {sources})"


def starts_with(container: Values) -> str:
    """Return the condition that a pod's first init container is this one.

    Argo gives every init container its own variables and folder, and those are harmless.
    """
    first = "variables.first[0]"
    conditions = [
        "size(variables.first) > 0",
        *(f"{first}.{key} == {json.dumps(container[key])}" for key in ("name", "image", "command")),
        *(f"!has({first}.{key})" for key in ("args", "envFrom", "ports", "restartPolicy")),
        f"{first}.?env.orValue([]).all(e, e.name.startsWith('ARGO_') && !has(e.valueFrom))",
        f"{first}.?volumeMounts.orValue([]).all(m, m.mountPath in"
        " ['/var/run/argo', '/var/run/secrets/kubernetes.io/serviceaccount'])",
    ]
    return " && ".join(conditions)
