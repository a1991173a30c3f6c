"""The cluster autoscaler, which sizes EKS node groups to the pods that wait for them."""

from dataclasses import dataclass
from typing import Any

import pulumi

from repot.components.kit import Chart, ChartArgs, Component, Site
from repot.components.kit.workload import restricted
from repot.model.clouds.aws import AUTOSCALER_ACCOUNT
from repot.model.releases import autoscaler_for
from repot.model.upgrades import HUB

_NOBODY = 65534


@dataclass(frozen=True, kw_only=True)
class AutoscalerSettings:
    """The settings of the cluster autoscaler on EKS."""

    cluster_name: pulumi.Input[str]
    """The name of the EKS cluster."""

    region: pulumi.Input[str]
    """The cluster's region."""

    role_arn: pulumi.Input[str] | None = None
    """The role that it assumes, from `AwsCluster.autoscaler_role_arn`. With none, it uses its
    node's."""

    kubernetes_version: str | None = None
    """The cluster's version, whose minor the autoscaler must have. With none, it is the
    release's."""


@dataclass(frozen=True, kw_only=True)
class AutoscalerArgs(AutoscalerSettings):
    """The arguments of `Autoscaler`."""

    site: Site


class Autoscaler(Component):
    """The cluster autoscaler, from its Helm chart."""

    def __init__(
        self, name: str, args: AutoscalerArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:addons:Autoscaler", name, opts)
        rbac: dict[str, Any] = {"create": True}
        if args.role_arn is not None:
            rbac["serviceAccount"] = {
                "name": AUTOSCALER_ACCOUNT,
                "annotations": {"eks.amazonaws.com/role-arn": args.role_arn},
            }
        values = {
            "cloudProvider": "aws",
            "awsRegion": args.region,
            "autoDiscovery": {"enabled": True, "clusterName": args.cluster_name},
            "affinity": args.site.general.affinity,
            "rbac": rbac,
        }
        if args.site.release.is_current(HUB):
            # The group lets it read the token with which it assumes its role.
            values["securityContext"] = {"fsGroup": _NOBODY}
            values["containerSecurityContext"] = restricted(_NOBODY)
        pin = args.site.release.charts["autoscaler"]
        if args.kubernetes_version:
            pin, tag = autoscaler_for(args.kubernetes_version)
            values["image"] = {"tag": tag}
        chart = ChartArgs(
            site=args.site, chart=pin, release_name="cluster-autoscaler", values=values
        )
        Chart(name, chart, self.child())
        self.register_outputs({})
