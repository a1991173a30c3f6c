"""A node pool."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pulumi
import pulumi_gcp as gcp

from repot.components.kit import Component, Taint

_EFFECTS = {
    "NoSchedule": "NO_SCHEDULE",
    "PreferNoSchedule": "PREFER_NO_SCHEDULE",
    "NoExecute": "NO_EXECUTE",
}
_SCOPES = ("cloud-platform", "logging.write", "monitoring")


@dataclass(frozen=True, kw_only=True)
class GcpPool:
    """The settings of one GKE node pool."""

    machine_type: pulumi.Input[str]
    """The machine type."""
    zones: Sequence[str]
    """The zones that have nodes."""
    min_nodes: int = 0
    """The fewest nodes in each zone."""
    max_nodes: int = 1
    """The most nodes in each zone."""
    taints: Sequence[Taint] = ()
    """The nodes' taints."""
    labels: Mapping[str, pulumi.Input[str]] = field(default_factory=dict)
    """The nodes' Kubernetes labels."""
    tags: Sequence[pulumi.Input[str]] = ()
    """The nodes' network tags."""
    image_type: str = "COS_CONTAINERD"
    """The nodes' image. Ceph needs UBUNTU_CONTAINERD."""
    spot: bool = False
    """Whether the nodes are spot machines."""
    preemptible: bool = False
    """Whether the nodes are preemptible machines."""
    gpus: Sequence[tuple[str, int]] = ()
    """Each type of GPU, with how many of it a node has."""
    gpu_driver: str | None = "LATEST"
    """The version of the driver that GKE installs. None leaves that to GKE."""
    grow_to: int | None = None
    """A size for a pool that runs. Otherwise its size is the autoscaler's."""
    upgrade_to: str | None = None
    """A version for a pool that runs. Otherwise its version stays."""


@dataclass(frozen=True, kw_only=True)
class NodePoolArgs:
    """The arguments of `NodePool`."""

    project: pulumi.Input[str]
    region: str
    cluster_name: pulumi.Input[str]
    pool_name: str
    spec: GcpPool
    service_account: pulumi.Input[str]
    auto_upgrade: bool = False
    private_nodes: bool | None = None


class NodePool(Component):
    """A GKE node pool."""

    def __init__(
        self, name: str, args: NodePoolArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:gcp:NodePool", name, opts)
        spec, private = args.spec, args.private_nodes
        is_growing = spec.grow_to is not None
        # GKE switches it on for good when it enrols the cluster in a channel.
        followed = [] if args.auto_upgrade else ["management.autoUpgrade"]
        gcp.container.NodePool(
            name,
            name=args.pool_name,
            project=args.project,
            location=args.region,
            cluster=args.cluster_name,
            node_locations=sorted(spec.zones),
            # The provider refuses to make a pool that has both.
            initial_node_count=None if is_growing else spec.min_nodes,
            node_count=spec.grow_to,
            version=spec.upgrade_to,
            autoscaling={"min_node_count": spec.min_nodes, "max_node_count": spec.max_nodes},
            management={"auto_repair": True, "auto_upgrade": args.auto_upgrade},
            # With another machine type or version, each new node is up before an old one goes.
            upgrade_settings={"max_surge": 1, "max_unavailable": 0},
            network_config=None if private is None else {"enable_private_nodes": private},
            node_config=_nodes(spec, args.service_account),
            opts=self.child(
                # It counts only at creation, and a change would replace the pool.
                ignore_changes=followed if is_growing else ["initialNodeCount", *followed],
                # The provider takes the removal of the last GPU for no change.
                replacement_trigger="GPUs" if spec.gpus else "no GPUs",
                # Pods select the pool by its name, which no two can share.
                delete_before_replace=True,
            ),
        )
        self.register_outputs({})


def _nodes(spec: GcpPool, account: pulumi.Input[str]) -> "gcp.container.NodePoolNodeConfigArgs":
    driver = gcp.container.NodePoolNodeConfigGuestAcceleratorGpuDriverInstallationConfigArgs
    gpus = [
        gcp.container.NodePoolNodeConfigGuestAcceleratorArgs(
            type=type_,
            count=count,
            gpu_driver_installation_config=(
                driver(gpu_driver_version=spec.gpu_driver) if spec.gpu_driver else None
            ),
        )
        for type_, count in spec.gpus
    ]
    taints = [
        gcp.container.NodePoolNodeConfigTaintArgs(
            key=each.key, value=each.value, effect=_EFFECTS[each.effect]
        )
        for each in spec.taints
    ]
    return gcp.container.NodePoolNodeConfigArgs(
        machine_type=spec.machine_type,
        image_type=spec.image_type,
        spot=spec.spot,
        preemptible=spec.preemptible,
        guest_accelerators=gpus or None,
        service_account=account,
        oauth_scopes=[f"https://www.googleapis.com/auth/{scope}" for scope in _SCOPES],
        metadata={"disable-legacy-endpoints": "true"},
        labels=dict(spec.labels),
        taints=taints or None,
        tags=list(spec.tags) or None,
    )
