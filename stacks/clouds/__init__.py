"""Each cloud's part of the stacks. Nothing outside this package branches on a cloud's name."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    import pulumi

    from repot.components import AddonsArgs, Cluster, EfsArgs, Placement
    from repot.config import Config
    from repot.model.outputs import ClusterOutputs
    from repot.stacks.context import Context


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """What the stacks need to know of a cloud's nodes and network."""

    general: Placement
    user: Placement
    worker: Placement
    # The one label by which the autoscaler knows a group that has no node, if it needs one.
    scaling_label: str | None = None
    kube_context: str | None = None  # In the operator's own kubeconfig.
    is_shared: bool = False  # Whether others may run things on the cluster too.
    address_ranges: tuple[str, ...] = ()  # Of the cluster's network, if the config chooses them.
    tags: Mapping[str, str] = field(default_factory=dict)  # Of every resource in the cloud.


class Cloud(Protocol):
    """A module of this package. It imports its SDK only inside the functions that need it.

    It may list the SDK's modules in `PRELOADED`, which a deploy then loads once for all stacks.
    """

    def capabilities(self, config: Config) -> Capabilities: ...

    def provider(self, context: Context) -> pulumi.ProviderResource | None:
        """Declare the cloud's provider. Its credentials come from the environment, never state."""

    def declare_cluster(self, context: Context) -> tuple[Cluster | None, ClusterOutputs]:
        """Declare the cluster. The outputs need only have what is particular to the cloud."""

    def with_addons(self, context: Context, args: AddonsArgs) -> AddonsArgs:
        """Return the arguments with what the cloud needs inside the cluster."""

    def file_system(self, context: Context) -> EfsArgs | None:
        """Return the cloud's own NFS service, if the config asks for it."""


def load_cloud(provider: str) -> Cloud:
    return cast(Cloud, import_module(f"{__name__}.{provider}"))
