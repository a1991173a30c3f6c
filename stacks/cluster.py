"""The network, the Kubernetes cluster and its nodes, and any object storage subscription."""

from repot.model.outputs import ClusterOutputs
from repot.stacks.context import Context
from repot.stacks.object_storage import with_subscription


def declare(context: Context) -> ClusterOutputs:
    return with_subscription(context, context.cloud.declare_cluster(context))
