"""A service account and its rights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit.component import Component
from repot.components.kit.site import Site

RBAC_GROUP = "rbac.authorization.k8s.io"


@dataclass(frozen=True)
class Permission:
    """One rule of a Kubernetes role."""

    api_groups: Sequence[str]
    """The API groups. The core one is an empty text."""
    resources: Sequence[str]
    """The kinds, in the plural and in lower case."""
    verbs: Sequence[str]
    """What may be done to them, such as `get`."""

    def rule(self) -> dict[str, Any]:
        return {
            "apiGroups": list(self.api_groups),
            "resources": list(self.resources),
            "verbs": list(self.verbs),
        }


@dataclass(frozen=True, kw_only=True)
class RbacArgs:
    """The arguments of `Rbac`."""

    site: Site
    """Where the account is made."""
    name: str
    """The account's name. Its roles and bindings are named after it."""
    permissions: Sequence[Permission]
    """What it may do in the whole cluster."""
    namespace_permissions: Sequence[Permission] = ()
    """What it may do in the site's namespace only."""


class Rbac(Component):
    """A service account with a cluster role of its own, and optionally a role in its namespace."""

    service_account: pulumi.Output[str]
    """The account's name. A pod that uses it starts with its rights."""

    def __init__(
        self, name: str, args: RbacArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:kit:Rbac", name, opts)
        metadata = args.site.metadata(args.name)
        account = k8s.core.v1.ServiceAccount(
            name, metadata=metadata, automount_service_account_token=True, opts=self.child()
        )
        subjects = [{"kind": "ServiceAccount", **args.site.metadata(account.metadata.name)}]
        granted = []
        if args.namespace_permissions:
            rules = [permission.rule() for permission in args.namespace_permissions]
            role = k8s.rbac.v1.Role(name, metadata=metadata, rules=rules, opts=self.child())
            role_ref = {"apiGroup": RBAC_GROUP, "kind": "Role", "name": role.metadata.name}
            granted.append(
                k8s.rbac.v1.RoleBinding(
                    name, metadata=metadata, role_ref=role_ref, subjects=subjects, opts=self.child()
                )
            )
        # A right that moves into the namespace is granted there before it is withdrawn here.
        wide = k8s.rbac.v1.ClusterRole(
            name,
            metadata={"name": args.site.cluster_wide(args.name)},
            rules=[permission.rule() for permission in args.permissions],
            opts=self.child(depends_on=granted),
        )
        binding = k8s.rbac.v1.ClusterRoleBinding(
            name,
            metadata={"name": args.site.cluster_wide(args.name)},
            role_ref={"apiGroup": RBAC_GROUP, "kind": "ClusterRole", "name": wide.metadata.name},
            subjects=subjects,
            opts=self.child(),
        )
        # Taking the account's name from the binding starts pods with their rights.
        self.service_account = binding.metadata.name.apply(lambda _: args.name)
        self.register_outputs({"service_account": self.service_account})
