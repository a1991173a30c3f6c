"""The rights of Argo's controller and server, from release 2027.1 on.

The chart grants them either in the whole cluster or in the platform's namespace, where the right to
create a pod opens every home and Secret.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import RBAC_GROUP, Component, Permission, Site, Values
from repot.components.services.argo.accounts import full_name
from repot.model.values import value_at

_ARGO = ["argoproj.io"]
_READ = ("get", "list", "watch")
_WRITE = (*_READ, "create", "update", "patch", "delete")
_RUN = ("cronworkflows", "workflows", "workflowtasksets", "workflowartifactgctasks")

READS_LOGS = Permission([""], ["events", "pods", "pods/log"], _READ)
_EVENTS = Permission([""], ["events"], ["create", "patch"])
_SETTINGS = Permission([""], ["configmaps"], _READ)
_AMONG_WORKFLOWS = {
    "workflow-controller": (
        Permission([""], ["configmaps", "pods"], _WRITE),
        Permission([""], ["persistentvolumeclaims", "persistentvolumeclaims/finalizers"], _WRITE),
        Permission([""], ["pods/exec"], ["create"]),
        Permission([""], ["secrets", "serviceaccounts"], ["get"]),  # To look up an image's command.
        Permission(["policy"], ["poddisruptionbudgets"], ["create", "get", "delete"]),
        Permission(_ARGO, [*_RUN, *(f"{kind}/finalizers" for kind in _RUN)], _WRITE),
        Permission(_ARGO, ["workflowtasksets/status"], ["patch", "update"]),
        Permission(_ARGO, ["workflowtemplates"], _READ),
        Permission(_ARGO, ["workflowtaskresults"], [*_READ, "deletecollection"]),
        _EVENTS,
    ),
    # For all else, the server acts as the user's own account.
    "server": (
        Permission([""], ["configmaps", "serviceaccounts"], _READ),
        Permission([""], ["secrets"], ["get"]),
        Permission(_ARGO, ["workflows", "workflowtemplates"], _READ),
        _EVENTS,
    ),
}


def declare_rights(
    owner: Component,
    site: Site,
    workflows: pulumi.Input[str],
    client_secret: str,
    overrides: Values,
) -> list[pulumi.Resource]:
    """Give the chart's two accounts their roles in both namespaces, and return the bindings."""
    archive = _archive_secrets(overrides)
    beside_platform = {
        "workflow-controller": [
            _SETTINGS.rule(),
            Permission(["coordination.k8s.io"], ["leases"], ["create", "get", "update"]).rule(),
            _EVENTS.rule(),
            *_reading(archive),
        ],
        "server": [
            _SETTINGS.rule(),
            # The server keeps the key to its cookies in a Secret `sso`, which it creates.
            Permission([""], ["secrets"], ["create"]).rule(),
            *_reading(["sso", client_secret, *archive]),
        ],
    }
    bindings = []
    for program, permissions in _AMONG_WORKFLOWS.items():
        account = site.metadata(f"{full_name(site)}-{program}")
        # The chart of an older release has roles with the accounts' own names.
        name = f"repot-argo-{program}"
        rules = [permission.rule() for permission in permissions]
        bindings += [
            grant(
                owner, f"{program}-own", site.metadata(name), beside_platform[program], [account]
            ),
            grant(
                owner,
                f"{program}-managed",
                {"name": name, "namespace": workflows},
                rules,
                [account],
            ),
        ]
    return bindings


def grant(
    owner: Component,
    part: str,
    metadata: Mapping[str, Any],
    rules: Sequence[Mapping[str, Any]],
    accounts: Sequence[Mapping[str, Any]],
) -> pulumi.Resource:
    """Declare a role and its binding to service accounts, and return the binding."""
    role = k8s.rbac.v1.Role(
        owner.part(part), metadata=dict(metadata), rules=list(rules), opts=owner.child()
    )
    binding: pulumi.Resource = k8s.rbac.v1.RoleBinding(
        owner.part(part),
        metadata=dict(metadata),
        role_ref={"apiGroup": RBAC_GROUP, "kind": "Role", "name": role.metadata.name},
        subjects=[{"kind": "ServiceAccount", **account} for account in accounts],
        opts=owner.child(),
    )
    return binding


def _reading(secrets: Sequence[str]) -> list[dict[str, Any]]:
    """Return the rule to read these Secrets. One with no names would open them all."""
    rule = Permission([""], ["secrets"], ["get"]).rule()
    return [{**rule, "resourceNames": list(secrets)}] if secrets else []


def _archive_secrets(overrides: Values) -> list[str]:
    """Return the Secrets that sign in to the archive's database, if the overrides name one."""
    names = set()
    for database in ("mysql", "postgresql"):
        for key in ("passwordSecret", "userNameSecret"):
            names.add(value_at(overrides, f"controller.persistence.{database}.{key}.name"))
    return sorted(filter(None, names))
