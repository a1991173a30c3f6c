"""What the cluster of every cloud offers."""

from typing import Any

import pulumi

from repot.components.kit import Component
from repot.components.kit.inputs import check_inputs


class Cluster(Component):
    """The base class of each cloud's cluster."""

    kubeconfig: pulumi.Output[str]
    """The text of a kubeconfig, for `kubernetes_provider`. It is secret if it holds a
    credential."""

    network: pulumi.Output[str] | None = None
    """The VPC or private network, or on Azure the subnet, where the cluster has a known one."""

    node_role: pulumi.Output[str] | None = None
    """The nodes' identity: a role's ARN on AWS, a service account on Google Cloud, and the
    kubelet's object ID on Azure."""

    oidc_issuer: pulumi.Output[str] | None = None
    """The address of the issuer of service account tokens, with which pods can assume a cloud's
    identities."""

    def __init__(
        self, type_: str, name: str, args: Any, opts: pulumi.ResourceOptions | None
    ) -> None:
        check_inputs(args)
        super().__init__(type_, name, opts)

    def register_outputs(self, outputs: pulumi.Inputs) -> None:
        common = {
            "kubeconfig": self.kubeconfig,
            "network": self.network,
            "node_role": self.node_role,
            "oidc_issuer": self.oidc_issuer,
        }
        super().register_outputs({**common, **outputs})
