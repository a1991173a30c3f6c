"""The network, the Kubernetes cluster and its nodes."""

from repot.model.outputs import ClusterOutputs
from repot.stacks.context import Context


def declare(context: Context) -> ClusterOutputs:
    return context.cloud.declare_cluster(context)
