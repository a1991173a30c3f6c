"""What the cluster needs before any workload: the namespace, CRDs and the cloud's controllers."""

import pulumi

from repot.components.addons.namespace import Namespace, NamespaceArgs
from repot.components.addons.traefik_crds import TraefikCrds
from repot.model.outputs import AddonsOutputs
from repot.stacks.context import Context


def declare(context: Context) -> AddonsOutputs:
    opts = pulumi.ResourceOptions(providers=[context.kubernetes])
    namespace = Namespace("namespace", NamespaceArgs(name=context.site.namespace), opts)
    TraefikCrds("traefik-crds", opts)
    context.cloud.declare_addons(
        context, opts.merge(pulumi.ResourceOptions(depends_on=[namespace]))
    )
    return AddonsOutputs(namespace=namespace.name)
