"""The service accounts as which users act in Argo."""

from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import RBAC_GROUP, Component, Site


@dataclass(frozen=True, kw_only=True)
class ArgoRole:
    """One service account as which the members of a group act in Argo."""

    name: str  # In Keycloak, and of the service account.
    group: str
    precedence: int  # A user with several roles acts as the highest.
    cluster_role: str  # What ends the name of one of the chart's.
    binding: str


ADMIN = ArgoRole(
    name="argo-admin",
    group="admin",
    precedence=11,
    cluster_role="admin",
    binding="argo-admin",
)
DEVELOPER = ArgoRole(
    name="argo-developer",
    group="developer",
    precedence=10,
    cluster_role="edit",
    binding="argo-developer",
)
VIEWER = ArgoRole(
    name="argo-viewer",
    group="analyst",
    precedence=9,
    cluster_role="view",
    binding="argo-view",
)
ROLES = (ADMIN, DEVELOPER, VIEWER)


def full_name(site: Site) -> str:
    """Return what starts the names of the chart's objects, some of which are cluster-wide."""
    return site.cluster_wide("argo-workflows")


@dataclass(frozen=True, kw_only=True)
class RoleAccountArgs:
    """The arguments of `RoleAccount`."""

    site: Site
    role: ArgoRole
    workflows: Site | None = None  # The workflows' own namespace, if they have one.


class RoleAccount(Component):
    """One role's accounts, with the lasting tokens that Argo's server and users' pods read.

    Argo's server looks for them among the workflows, and a pod can read only a token beside it.
    """

    def __init__(
        self, name: str, args: RoleAccountArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:ArgoRoleAccount", name, opts)
        site, role = args.site, args.role
        self.accounts = [self._declare_account(name, site, role)]
        if args.workflows:
            self.accounts.append(self._declare_account(self.part("sso"), args.workflows, role))
        rbac, place = k8s.rbac.v1, args.workflows or site
        (rbac.RoleBinding if site.hardened else rbac.ClusterRoleBinding)(
            name,
            metadata=place.metadata(role.binding) if site.hardened else {"name": role.binding},
            role_ref={
                "apiGroup": RBAC_GROUP,
                "kind": "ClusterRole",
                "name": f"{full_name(site)}-{role.cluster_role}",
            },
            subjects=[{"kind": "ServiceAccount", **account} for account in self.accounts],
            opts=self.child(),
        )
        self.register_outputs({})

    def _declare_account(self, name: str, site: Site, role: ArgoRole) -> dict[str, Any]:
        """Declare an account with its token, and return its name and namespace."""
        chosen_when = {
            "workflows.argoproj.io/rbac-rule": f"'{role.name}' in groups",
            "workflows.argoproj.io/rbac-rule-precedence": str(role.precedence),
        }
        account = k8s.core.v1.ServiceAccount(
            name,
            metadata=site.metadata(role.name, annotations=chosen_when),
            automount_service_account_token=True,
            opts=self.child(),
        )
        # Kubernetes fills in the data, and deletes a token whose account does not exist yet.
        k8s.core.v1.Secret(
            name,
            metadata=site.metadata(
                f"{role.name}.service-account-token",
                annotations={"kubernetes.io/service-account.name": account.metadata.name},
            ),
            type="kubernetes.io/service-account-token",
            opts=self.child(),
        )
        return site.metadata(account.metadata.name)
