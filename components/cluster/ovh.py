"""An OVHcloud Managed Kubernetes cluster and its node pools."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pulumi
from pulumi_ovh import cloudproject

from repot.components.cluster.base import Cluster
from repot.components.kit import Taint
from repot.model.kubeconfig import kubeconfig_text
from repot.model.nodes import GROUP_LABEL, forced_size


@dataclass(frozen=True, kw_only=True)
class OvhPool:
    """The settings of one OVHcloud node pool."""

    flavor: str
    """The instances' flavor, such as b3-16."""
    min_nodes: int = 0
    """The fewest nodes."""
    max_nodes: int | None = None
    """The most nodes. With none, it is the minimum, and at least one."""
    taints: Sequence[Taint] = ()
    """The nodes' taints."""
    zone: str | None = None
    """The availability zone, in a region that has several."""
    current_nodes: int | None = None
    """How many nodes it has now. If the bounds exclude that, it moves to the nearer one."""


@dataclass(frozen=True, kw_only=True)
class OvhNetwork:
    """The private network of an OVHcloud cluster."""

    network_id: pulumi.Input[str]
    """The network's OpenStack ID."""
    nodes_subnet_id: pulumi.Input[str] | None = None
    """The nodes' subnet."""
    load_balancers_subnet_id: pulumi.Input[str] | None = None
    """The load balancers' subnet."""
    routing_as_default: bool = False
    """Whether the nodes reach the internet through this network."""
    gateway: pulumi.Input[str] | None = None
    """The gateway for that. With none, DHCP gives it."""


@dataclass(frozen=True, kw_only=True)
class OvhClusterArgs:
    """The arguments of `OvhCluster`."""

    cluster_name: str
    """The cluster's name."""
    project_id: pulumi.Input[str]
    """The ID of the Public Cloud project."""
    region: pulumi.Input[str]
    """The region, such as GRA11."""
    pools: Mapping[str, OvhPool]
    """The node pools, by name."""
    kubernetes_version: pulumi.Input[str] | None = None
    """The version. With none, it is OVHcloud's newest, and later whichever runs."""
    plan: pulumi.Input[str] = "free"
    """OVHcloud's plan: free or standard."""
    network: OvhNetwork | None = None
    """A private network for the nodes."""


class OvhCluster(Cluster):
    """An OVHcloud Managed Kubernetes cluster with its node pools."""

    cluster: cloudproject.Kube
    """The cluster."""

    def __init__(
        self, name: str, args: OvhClusterArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:ovh:Cluster", name, args, opts)
        network = args.network
        cluster = self.cluster = cloudproject.Kube(
            name,
            service_name=args.project_id,
            name=args.cluster_name,
            region=args.region,
            version=args.kubernetes_version,
            plan=args.plan,
            private_network_id=network.network_id if network else None,
            nodes_subnet_id=network.nodes_subnet_id if network else None,
            load_balancers_subnet_id=network.load_balancers_subnet_id if network else None,
            private_network_configuration=_routing(network),
            opts=self.child(data="the whole platform, and every volume with users' files"),
        )
        pools = {
            group: self._pool(group, spec, args.project_id, cluster.id).apply(
                partial(_require_working, group)
            )
            for group, spec in args.pools.items()
        }
        # A secret. OVHcloud gives no tokens, but a client certificate that lasts until a reset.
        self.kubeconfig = pulumi.Output.secret(
            cluster.kubeconfig_attributes[0].apply(lambda it: _kubeconfig(args.cluster_name, it))
        )
        if network:
            self.network = pulumi.Output.from_input(network.network_id)
        self.register_outputs({"pools": pools})

    def _pool(
        self, group: str, spec: OvhPool, project: pulumi.Input[str], cluster: pulumi.Input[str]
    ) -> pulumi.Output[str]:
        """Declare a pool, and return its status."""
        # The provider leaves out a bound that is not given, and OVHcloud has taken that for zero.
        most = max(spec.min_nodes, 1) if spec.max_nodes is None else spec.max_nodes
        forced = forced_size(spec.min_nodes, most, spec.current_nodes)
        taints = [{"key": it.key, "value": it.value, "effect": it.effect} for it in spec.taints]
        pool = cloudproject.KubeNodePool(
            self.part(group),
            service_name=project,
            kube_id=cluster,
            name=pool_name(group, spec),
            flavor_name=spec.flavor,
            availability_zones=[spec.zone] if spec.zone else None,
            autoscale=True,
            min_nodes=spec.min_nodes,
            max_nodes=most,
            desired_nodes=spec.min_nodes if forced is None else forced,
            # OVHcloud's own label has the pool's name, which changes when the pool is replaced.
            template=cloudproject.KubeNodePoolTemplateArgs(
                metadata=cloudproject.KubeNodePoolTemplateMetadataArgs(
                    annotations={}, finalizers=[], labels={GROUP_LABEL: group}
                ),
                spec=cloudproject.KubeNodePoolTemplateSpecArgs(taints=taints, unschedulable=False),
            ),
            opts=self.child(
                # After creation, the size is the autoscaler's.
                ignore_changes=["desiredNodes"] if forced is None else [],
                # Said outright, since the provider deletes first whatever has a given name.
                delete_before_replace=False,
            ),
        )
        status: pulumi.Output[str] = pool.status
        return status


def _require_working(group: str, status: str) -> None:
    """Fail the update, so that the pool that this one replaces is not deleted.

    The provider takes a pool in ERROR for one that was made. A preview passes, to allow a repair.
    """
    if status == "ERROR" and not pulumi.runtime.is_dry_run():
        raise pulumi.RunError(
            f"OVHcloud reports the pool of the node group {group} as failed, so no pool was "
            "deleted. Give that group another `instance`, or repair the pool, and deploy again."
        )


def pool_name(group: str, spec: OvhPool) -> str:
    """Return a pool's name.

    It changes with whatever replaces the pool, so that the new one can be made first.
    """
    digest = hashlib.sha256(f"{group} {spec.flavor} {spec.zone or ''}".encode()).hexdigest()
    fitted = re.sub(r"[^a-z0-9]", "-", group.lower())[:30]
    return f"{'' if fitted[0].isalpha() else 'pool-'}{fitted}-{digest[:6]}"


def _routing(
    network: OvhNetwork | None,
) -> cloudproject.KubePrivateNetworkConfigurationArgs | None:
    if not (network and network.routing_as_default):
        return None
    return cloudproject.KubePrivateNetworkConfigurationArgs(
        default_vrack_gateway=network.gateway or "", private_network_routing_as_default=True
    )


def _kubeconfig(name: str, given: cloudproject.outputs.KubeKubeconfigAttribute) -> str:
    if not (given.host and given.cluster_ca_certificate and given.client_key):
        raise pulumi.RunError(f"OVHcloud gave no client certificate for the cluster {name}.")
    user = {
        "client-certificate-data": given.client_certificate,
        "client-key-data": given.client_key,
    }
    return kubeconfig_text(name, given.host, given.cluster_ca_certificate, user)
