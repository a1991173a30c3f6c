"""A one-node Kubernetes cluster in a container on this machine."""

from dataclasses import dataclass

import pulumi
from pulumi_command import local

from repot.components.cluster.base import Cluster
from repot.model.clouds import kind


@dataclass(frozen=True, kw_only=True)
class KindClusterArgs:
    """The arguments of `KindCluster`."""

    name: str = kind.CLUSTER
    """The cluster's name in kind."""
    node_image: str = kind.NODE_IMAGE
    """The node's image. It is read only when the cluster is made."""


class KindCluster(Cluster):
    """A kind cluster. It needs `kind` and `docker` on the path."""

    description: pulumi.Output[str]
    """What kind and Docker report of the cluster. It is secret."""

    def __init__(
        self, name: str, args: KindClusterArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:cluster:KindCluster", name, args, opts)
        cluster = local.Command(
            name,
            create=kind.CREATE,
            update=kind.DESCRIBE,  # Without it, any changed input would run `create` again.
            delete=kind.DELETE,
            environment=kind.variables(args.name, args.node_image),
            triggers=[args.name],
            # Its output has the administrator's key.
            logging=local.Logging.STDERR,
            add_previous_output_in_env=False,
            opts=self.child(
                data="every volume of the platform",
                additional_secret_outputs=["stdout"],
                delete_before_replace=True,
            ),
        )
        self.description = cluster.stdout
        self.kubeconfig = self.description.apply(kind.kubeconfig_in)
        self.register_outputs({})

    def free_addresses(self) -> pulumi.Output[str]:
        """Return a range in the node's network, for `AddonsArgs.load_balancer_addresses`."""
        return pulumi.Output.unsecret(self.description.apply(kind.addresses_in))
