"""The namespace that holds the whole platform."""

from dataclasses import dataclass

import pulumi
import pulumi_kubernetes as k8s

from repot.components.kit import Component
from repot.model.shared_cluster import PLATFORM_LABEL


@dataclass(frozen=True, kw_only=True)
class NamespaceArgs:
    """The arguments of `Namespace`."""

    name: str
    is_labelled: bool = True  # The label tells other deployments that this one uses the CRDs.


class Namespace(Component):
    """The Kubernetes namespace in which all of a deployment's workloads and claims live."""

    def __init__(
        self, name: str, args: NamespaceArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:addons:Namespace", name, opts)
        labels = {"labels": {PLATFORM_LABEL: "true"}} if args.is_labelled else {}
        namespace = k8s.core.v1.Namespace(
            name,
            metadata={"name": args.name, **labels},
            opts=self.child(data="every volume of the platform"),
        )
        self.name: pulumi.Output[str] = namespace.metadata.name
        self.register_outputs({})
