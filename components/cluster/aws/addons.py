"""The add-ons that EKS manages: DNS, and what gives claims their disks and snapshots."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pulumi
import pulumi_aws as aws

from repot.components.cluster.aws import iam
from repot.components.kit import Component, Placement, terraform_json
from repot.model.clouds.aws_quirks import AwsQuirks


@dataclass(frozen=True, kw_only=True)
class EksAddonsArgs:
    """The arguments of `EksAddons`."""

    account: iam.Account
    cluster_name: pulumi.Input[str]
    oidc_provider_arn: pulumi.Input[str]
    general: Placement
    nodes: Sequence[pulumi.Resource]  # An add-on becomes active only once its pods have run.
    snapshots: bool = True
    nebari: AwsQuirks = field(default_factory=AwsQuirks)  # Only an imported cluster has any.


class EksAddons(Component):
    """The add-ons that EKS manages for a cluster."""

    def __init__(
        self, name: str, args: EksAddonsArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:aws:EksAddons", name, opts)
        self._args = args
        placed = {"nodeSelector": args.general.node_selector}
        disks: dict[str, Any] = {"controller": placed}
        if args.nebari.default_storage_class:
            disks["defaultStorageClass"] = {"enabled": True}
        role = None if args.nebari.ebs_role == "absent" else self._ebs_role()
        self._addon("aws-ebs-csi-driver", disks, role if args.nebari.ebs_role == "used" else None)
        self._addon("coredns", placed)
        if args.snapshots:
            self._addon("snapshot-controller", {})
        self.register_outputs({})

    def _ebs_role(self) -> iam.Role:
        """Declare the EBS driver's role. On Amazon Linux 2023, pods cannot borrow their node's."""
        args = self._args
        role_args = iam.RoleArgs(
            account=args.account,
            purpose="ebs-csi-driver",
            trust=iam.trust_in_pods(args.oidc_provider_arn, "kube-system", "ebs-csi-controller-sa"),
            policies=args.account.managed_policies(iam.EBS_POLICY),
            name_tag=True,
        )
        return iam.Role(self.part("ebs"), role_args, self.child())

    def _addon(self, addon: str, settings: dict[str, Any], role: iam.Role | None = None) -> None:
        aws.eks.Addon(
            self.part(addon),
            cluster_name=self._args.cluster_name,
            addon_name=addon,
            configuration_values=terraform_json(settings) if settings else None,
            service_account_role_arn=role.arn if role else None,
            resolve_conflicts_on_create="OVERWRITE",
            resolve_conflicts_on_update="OVERWRITE",
            opts=self.child(depends_on=[*self._args.nodes, *([role] if role else [])]),
        )
