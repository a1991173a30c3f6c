"""A DigitalOcean Kubernetes cluster and its node pools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pulumi
import pulumi_digitalocean as digitalocean

from repot.components.cluster.base import Cluster
from repot.components.kit import Taint
from repot.model.kubeconfig import kubeconfig_text, signed_in_by
from repot.model.nebari_quirks import NebariQuirks
from repot.model.nodes import GROUP_LABEL


@dataclass(frozen=True, kw_only=True)
class DigitalOceanPool:
    """The settings of one DigitalOcean node pool."""

    size: pulumi.Input[str]
    """The slug of the Droplets' size."""
    min_nodes: int = 1
    """The fewest nodes."""
    max_nodes: int = 1
    """The most nodes."""
    taints: Sequence[Taint] = ()
    """The nodes' taints."""
    current_nodes: int | None = None
    """How many nodes it has now. If the bounds exclude that, it moves to the nearer one."""

    @property
    def forced_size(self) -> int | None:
        """The size to send. Otherwise the provider sends the present one, even out of bounds."""
        if self.current_nodes is None or self.min_nodes <= self.current_nodes <= self.max_nodes:
            return None
        return min(max(self.current_nodes, self.min_nodes), self.max_nodes)


@dataclass(frozen=True, kw_only=True)
class DigitalOceanClusterArgs:
    """The arguments of `DigitalOceanCluster`."""

    cluster_name: str
    """The cluster's name."""
    region: pulumi.Input[str]
    """The region's slug."""
    kubernetes_version: pulumi.Input[str]
    """The version's slug, such as 1.34.1-do.0."""
    pools: Mapping[str, DigitalOceanPool]
    """The node pools, by name."""
    inline_pool: str = "general"
    """The pool that is part of the cluster's own resource. A change to its `size` replaces the
    cluster."""
    nebari: NebariQuirks | None = None
    """What a cluster keeps from Nebari. An imported inline pool has no tags or labels, and no
    autoscaler while its bounds are equal."""
    follows_upgrades: bool = False
    """Whether the version is DigitalOcean's after creation. It upgrades a cluster that falls
    behind."""
    tags: Sequence[pulumi.Input[str]] = ()
    """The tags of the cluster and its pools."""
    highly_available: pulumi.Input[bool] | None = False
    """Whether the control plane is replicated, which cannot be undone. None leaves it as it is."""


class DigitalOceanCluster(Cluster):
    """A cluster whose pools start at their minimums, and are then sized by the autoscaler."""

    cluster: digitalocean.KubernetesCluster
    """The cluster."""

    def __init__(
        self, name: str, args: DigitalOceanClusterArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:do:Cluster", name, args, opts)
        cluster = self.cluster = digitalocean.KubernetesCluster(
            name,
            name=args.cluster_name,
            region=args.region,
            version=args.kubernetes_version,
            ha=args.highly_available,
            node_pool=_inline_pool(args),
            tags=list(args.tags),
            destroy_all_associated_resources=False,  # Those include every volume.
            opts=self.child(
                data="the whole platform, and every claim on a volume with users' files",
                ignore_changes=["version"] if args.follows_upgrades else [],
                delete_before_replace=True,  # The new one has the same name.
            ),
        )
        for group, spec in args.pools.items():
            if group != args.inline_pool:
                self._pool(group, spec, cluster.id, args.tags)
        given = cluster.kube_configs[0]
        # Of all that the provider marks as secret, this has only the address and the CA.
        self.kubeconfig = pulumi.Output.unsecret(
            pulumi.Output.all(cluster.id, cluster.endpoint, given.cluster_ca_certificate).apply(
                lambda known: _kubeconfig(args.cluster_name, *known)
            )
        )
        self.network = cluster.vpc_uuid
        self.register_outputs({})

    def _pool(
        self,
        group: str,
        spec: DigitalOceanPool,
        cluster_id: pulumi.Input[str],
        tags: Sequence[pulumi.Input[str]],
    ) -> None:
        taints = [
            digitalocean.KubernetesNodePoolTaintArgs(key=it.key, value=it.value, effect=it.effect)
            for it in spec.taints
        ]
        digitalocean.KubernetesNodePool(
            self.part(group),
            cluster_id=cluster_id,
            name=group,
            size=spec.size,
            auto_scale=True,
            node_count=spec.forced_size,
            min_nodes=spec.min_nodes,
            max_nodes=spec.max_nodes,
            labels={GROUP_LABEL: group},
            taints=taints or None,
            tags=list(tags),
            # Pods select a pool by its name, so its successor needs the same one.
            opts=self.child(delete_before_replace=True),
        )


def _inline_pool(args: DigitalOceanClusterArgs) -> digitalocean.KubernetesClusterNodePoolArgs:
    group = args.inline_pool
    is_bare = bool(args.nebari and args.nebari.digital_ocean_inline_group)
    spec = args.pools[group]
    is_fixed = is_bare and spec.min_nodes == spec.max_nodes
    taints = [
        digitalocean.KubernetesClusterNodePoolTaintArgs(
            key=it.key, value=it.value, effect=it.effect
        )
        for it in spec.taints
    ]
    return digitalocean.KubernetesClusterNodePoolArgs(
        name=group,
        size=spec.size,
        auto_scale=not is_fixed,
        node_count=spec.min_nodes if is_fixed else spec.forced_size,
        min_nodes=None if is_fixed else spec.min_nodes,
        max_nodes=None if is_fixed else spec.max_nodes,
        labels=None if is_bare else {GROUP_LABEL: group},
        taints=taints or None,
        tags=None if is_bare else list(args.tags),
    )


def _kubeconfig(name: str, cluster_id: str, endpoint: str, authority: str) -> str:
    """Return a kubeconfig that signs in with `doctl`.

    The provider's own token lasts only seven days.
    """
    arguments = ["kubernetes", "cluster", "kubeconfig", "exec-credential", "--version=v1beta1"]
    return kubeconfig_text(name, endpoint, authority, signed_in_by("doctl", *arguments, cluster_id))
