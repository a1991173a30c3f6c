"""The rules for workflows before release 2027.1, when they share the platform's namespace."""

import json
from collections.abc import Mapping, Sequence

from repot.components.kit import Site, Values
from repot.components.services.argo.admission import (
    WorkflowPolicyArgs,
    account_and_volume_rules,
    in_variables,
    in_volumes,
    is_own,
    secret_rules,
    starts_with,
    workflow_defaults,
)
from repot.model.workflows import OWN_PREFIX

# With NET_RAW, root could send packets that the pod's firewall never sees.
_CONFINED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["NET_RAW"]}}


def conforming_values(site: Site) -> Values:
    """Return the chart's values with which an ordinary workflow meets the rules."""
    defaults = workflow_defaults(json.dumps({"initContainers": [site.firewall()]}))
    return {
        "controller": {"workflowDefaults": {"spec": defaults}},
        "executor": {"securityContext": _CONFINED},
        "mainContainer": {"securityContext": _CONFINED},
        "workflow": {"rbac": {"create": False}},  # The chart's role may enter any pod.
    }


def older_policy(site: Site, also_allowed: Mapping[str, Sequence[str]]) -> WorkflowPolicyArgs:
    """Return the policy, given the platform's objects that workflows may use, by kind."""
    maps = also_allowed.get("ConfigMap", ())
    mounted_maps = in_volumes(
        is_own("v.configMap", maps), is_own("s.configMap", [*maps, "kube-root-ca.crt"])
    )
    claims = is_own("v.persistentVolumeClaim", also_allowed.get("claim", ()), "claimName")
    named = f"whose names start with {OWN_PREFIX}"
    rules = {
        **account_and_volume_rules(),
        **secret_rules(also_allowed.get("Secret", ())),
        f"A workflow can use only ConfigMaps {named}.": (
            f"{mounted_maps} && {in_variables('configMap', maps)}"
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
        "Set podSpecPatch on the workflow or on a template, but not on both.": starts_with(
            site.firewall()
        ),
    }
    return WorkflowPolicyArgs(site=site, pod_rules=rules, pull_secrets=["extcrcreds"])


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
