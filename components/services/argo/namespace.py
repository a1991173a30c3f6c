"""The namespace in which workflows run, with everything that confines them."""

import json
from dataclasses import dataclass, replace

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import Component, Site, Values, Workload
from repot.components.services.argo import admission, network_check
from repot.components.services.argo.admission import WorkflowPolicy, WorkflowPolicyArgs
from repot.model.workflows import workflows_namespace

_USER_ID = 8737  # The user of Argo's images.
_CONFINED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
_NOT_ROOT = {
    "runAsNonRoot": True,
    **dict.fromkeys(("fsGroup", "runAsGroup", "runAsUser"), _USER_ID),
    "seccompProfile": {"type": "RuntimeDefault"},
}
_CLAIM_RULES = {
    **admission.CLAIM_RULES,
    # A claim of such a class would take the volume of the homes, should that ever be unbound.
    "A workflow's claim cannot have the storage class of one of the platform's shares.": (
        "!object.spec.?storageClassName.orValue('').endsWith('-share')"
    ),
}


@dataclass(frozen=True, kw_only=True)
class WorkflowsNamespaceArgs:
    """The arguments of `WorkflowsNamespace`."""

    site: Site  # The platform's own.


class WorkflowsNamespace(Component):
    """A namespace under Pod Security `restricted`, with no homes and no Secret of the platform."""

    def __init__(
        self, name: str, args: WorkflowsNamespaceArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:WorkflowsNamespace", name, opts)
        site = args.site
        self.site = replace(site, namespace=workflows_namespace(site.namespace))
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        namespace = k8s.core.v1.Namespace(
            name,
            metadata={"name": self.site.namespace, "labels": labels},
            opts=self.child(data="every workflow, with the volumes and Secrets that they use"),
        )
        self.name: pulumi.Output[str] = namespace.metadata.name
        self._declare_network_policy(name, site)
        target = Workload(self.part("check"), network_check.target_workload(site), self.child())
        check = target.cluster_ip("service").apply(
            lambda address: network_check.check_container(site, address)
        )
        policy = WorkflowPolicyArgs(
            site=self.site, pod_rules=_pod_rules(check), claim_rules=_CLAIM_RULES
        )
        WorkflowPolicy(self.part("policy"), policy, self.child(depends_on=[namespace]))
        self.conforming_values = _conforming_values(check)
        self.register_outputs({})

    def _declare_network_policy(self, name: str, platform: Site) -> None:
        """Close the namespace. `NetworkPolicies` then opens the way to the internet."""
        each_other: list[Values] = [{"podSelector": {}}]
        target = {
            "namespaceSelector": {
                "matchLabels": {"kubernetes.io/metadata.name": platform.namespace}
            },
            "podSelector": {"matchLabels": {"app.kubernetes.io/component": network_check.TARGET}},
        }
        to_target = {
            "to": [target],
            "ports": [{"port": network_check.OPEN_PORT, "protocol": "TCP"}],
        }
        k8s.networking.v1.NetworkPolicy(
            name,
            metadata={"name": "repot-confined", "namespace": self.name},
            spec={
                "podSelector": {},
                "policyTypes": ["Ingress", "Egress"],
                "ingress": [{"from": each_other}],
                "egress": [{"to": each_other}, to_target],
            },
            opts=self.child(),
        )


def _pod_rules(check: pulumi.Output[Values]) -> admission.Rules:
    """Return the rules for what Pod Security leaves open."""
    # Starved of memory, the check could mistake its own failure for a closed port.
    unlimited = " && ".join(
        f"!variables.{holder}.?resources.?limits.hasValue()" for holder in ("pod", "first[0]")
    )
    return {
        **admission.account_and_volume_rules(),
        **admission.secret_rules(),
        "A workflow cannot have a system priority.": (
            "!variables.pod.?priorityClassName.orValue('').startsWith('system-')"
        ),
        "A workflow must keep its first init container, firewall, as the defaults give it. "
        "Set podSpecPatch on the workflow or on a template, but not on both.": check.apply(
            lambda container: f"{admission.starts_with(container)} && {unlimited}"
        ),
    }


def _conforming_values(check: pulumi.Output[Values]) -> Values:
    """Return the chart's values with which an ordinary workflow is admitted."""
    patch = check.apply(lambda container: json.dumps({"initContainers": [container]}))
    defaults = {**admission.workflow_defaults(patch), "securityContext": _NOT_ROOT}
    return {
        "controller": {"workflowDefaults": {"spec": defaults}},
        "executor": {"securityContext": _CONFINED},
        "mainContainer": {"securityContext": _CONFINED},
    }
