"""The network, the Kubernetes cluster and its nodes, and any object storage subscription."""

from dataclasses import replace

from repot.components import Cluster
from repot.model.outputs import ClusterOutputs
from repot.stacks.context import Context
from repot.stacks.object_storage import with_subscription


def declare(context: Context) -> tuple[Cluster | None, ClusterOutputs]:
    cluster, outputs = context.cloud.declare_cluster(context)
    if cluster is not None:
        outputs = replace(
            outputs,
            kubeconfig=cluster.kubeconfig,
            network=cluster.network,
            node_role=cluster.node_role,
            oidc_issuer=cluster.oidc_issuer,
        )
    return cluster, with_subscription(context, outputs)
