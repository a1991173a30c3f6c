"""The EKS control plane: who may reach it, who administers it, and how pods assume roles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_aws as aws

from repot.components.cluster.aws import iam
from repot.components.kit import Component
from repot.components.kit.inputs import applied
from repot.model.clouds.aws import partition
from repot.model.kubeconfig import kubeconfig_text, signed_in_by

_CREATOR_IS_ADMIN = "accessConfig.bootstrapClusterCreatorAdminPermissions"


@dataclass(frozen=True, kw_only=True)
class ApiAccess:
    """Who can reach an EKS cluster's API, and who administers it."""

    public: pulumi.Input[bool] = True
    """Whether the API has a public address."""
    private: pulumi.Input[bool] = False
    """Whether the API has an address in the VPC. With private nodes, it always has."""
    public_cidrs: Sequence[pulumi.Input[str]] = ("0.0.0.0/0",)
    """The address ranges that may reach the public one."""
    admins: Sequence[str] = ()
    """The ARNs of the IAM roles and users that administer the cluster."""
    creator: str | None = None
    """Who creates or created the cluster. EKS makes that entry itself, and refuses a second."""


@dataclass(frozen=True, kw_only=True)
class ControlPlaneArgs:
    """The arguments of `ControlPlane`."""

    account: iam.Account
    version: pulumi.Input[str]
    subnet_ids: Sequence[pulumi.Input[str]]
    security_group_id: pulumi.Input[str]
    # Describes the network, which a cluster cannot change. Another value means another cluster.
    location: str
    access: ApiAccess
    kms_key_arn: pulumi.Input[str] | None
    after: Sequence[pulumi.Resource] = ()  # Created before the cluster, and deleted after it.


@dataclass(frozen=True, kw_only=True)
class Connection:
    """How a node finds its cluster."""

    name: str
    endpoint: pulumi.Input[str]
    authority: pulumi.Input[str]
    service_cidr: pulumi.Input[str]
    security_group_id: pulumi.Input[str]


class ControlPlane(Component):
    """An EKS control plane, with its role and its administrators."""

    def __init__(
        self, name: str, args: ControlPlaneArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:aws:ControlPlane", name, opts)
        account, access = args.account, args.access
        admins = [arn for arn in access.admins if not _is_same_principal(arn, access.creator)]
        cluster = self.cluster = self._cluster(name, args, has_entries=bool(admins))
        self.cluster_name: pulumi.Output[str] = cluster.name
        for arn in admins:
            self._admit(arn, account)
        audiences = [iam.TOKEN_AUDIENCE]
        if partition(account.region) == "aws-cn":
            audiences.append(f"{iam.TOKEN_AUDIENCE}.cn")
        self.oidc_issuer: pulumi.Output[str] = cluster.identities[0].oidcs[0].issuer
        # IAM finds the issuer's thumbprint by itself.
        self.oidc_provider_arn: pulumi.Output[str] = aws.iam.OpenIdConnectProvider(
            name,
            url=self.oidc_issuer,
            client_id_lists=audiences,
            tags=account.named(f"{account.cluster_name}-eks-irsa"),
            opts=self.child(),
        ).arn
        self.kubeconfig: pulumi.Output[str] = pulumi.Output.all(
            cluster.endpoint, cluster.certificate_authority.data
        ).apply(lambda known: _kubeconfig(account, *known))
        self.connection = Connection(
            name=account.cluster_name,
            endpoint=cluster.endpoint,
            authority=cluster.certificate_authority.data,
            service_cidr=cluster.kubernetes_network_config.apply(
                lambda network: network and network.service_ipv4_cidr
            ),
            security_group_id=args.security_group_id,
        )
        self.register_outputs({})

    def _cluster(self, name: str, args: ControlPlaneArgs, has_entries: bool) -> Any:
        account, access, key = args.account, args.access, args.kms_key_arn
        role = self._role(account, key)
        # Left out, the mode stays as it is. EKS could not go back to the ConfigMap alone.
        entries_allowed: aws.eks.ClusterAccessConfigArgsDict = {
            "authentication_mode": "API_AND_CONFIG_MAP",
            "bootstrap_cluster_creator_admin_permissions": True,
        }
        return aws.eks.Cluster(
            name,
            name=account.cluster_name,
            version=args.version,
            role_arn=role.arn,
            vpc_config={
                "subnet_ids": list(args.subnet_ids),
                "security_group_ids": [args.security_group_id],
                "endpoint_public_access": access.public,
                "endpoint_private_access": access.private,
                "public_access_cidrs": list(access.public_cidrs),
            },
            access_config=entries_allowed if has_entries else None,
            encryption_config={"provider": {"key_arn": key}, "resources": ["secrets"]}
            if key
            else None,
            tags=account.named(account.cluster_name),
            opts=self.child(
                data="the Kubernetes cluster, with every volume and database in it",
                depends_on=[role, *args.after],
                # EKS never reports it, so state may hold either value. A change would replace.
                ignore_changes=[_CREATOR_IS_ADMIN] if has_entries else [],
                replacement_trigger=args.location,
                delete_before_replace=True,
            ),
        )

    def _role(self, account: iam.Account, key_arn: pulumi.Input[str] | None) -> iam.Role:
        policies = account.managed_policies(
            "AmazonEKSClusterPolicy", "AmazonEKSServicePolicy", iam.EBS_POLICY
        )
        if key_arn:
            policies["encryption"] = aws.iam.Policy(
                self.part("encryption"),
                name=f"{account.cluster_name}-eks-encryption-policy",
                description="IAM policy for EKS cluster encryption",
                policy=applied(key_arn, iam.key_use),
                opts=self.child(),
            ).arn
        args = iam.RoleArgs(
            account=account,
            purpose="eks-cluster-role",
            trust=iam.trust_in_service("eks.amazonaws.com"),
            policies=policies,
        )
        return iam.Role(self.part("control-plane"), args, self.child())

    def _admit(self, arn: str, account: iam.Account) -> None:
        name = self.part(f"admin-{arn.replace('::', ':')}")  # "::" separates a URN's parts.
        entry = aws.eks.AccessEntry(
            name,
            cluster_name=self.cluster_name,
            principal_arn=arn,
            tags=dict(account.tags),
            opts=self.child(),
        )
        policies = f"arn:{partition(account.region)}:eks::aws:cluster-access-policy"
        aws.eks.AccessPolicyAssociation(
            name,
            cluster_name=self.cluster_name,
            principal_arn=entry.principal_arn,
            policy_arn=f"{policies}/AmazonEKSClusterAdminPolicy",
            access_scope={"type": "cluster"},
            opts=self.child(),
        )


def _is_same_principal(arn: str, other: str | None) -> bool:
    """Return whether two ARNs name one principal.

    A name is unique in its account whatever its path or case, and STS omits the path.
    """

    def pathless(each: str) -> tuple[str, str]:
        return each.partition("/")[0], each.rpartition("/")[2].lower()

    return other is not None and pathless(arn) == pathless(other)


def _kubeconfig(account: iam.Account, endpoint: str, authority: str) -> str:
    name = account.cluster_name
    arguments = ["eks", "get-token", "--region", account.region, "--cluster-name", name]
    # A profile may prefer another format.
    user = signed_in_by("aws", *arguments, "--output", "json")
    return kubeconfig_text(name, endpoint, authority, user)
