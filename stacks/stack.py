"""What an operator's own resources get of the stack that they are added to."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pulumi

from repot.components import Platform, Services, Site
from repot.stacks.context import Context


class Stack:
    """One stack of a deployment, after repot has declared its part."""

    stage: str
    """The stack's stage: cluster, addons, ingress, storage, identity or services."""

    component: Any
    """The stage's component, such as `AwsCluster`. It is None for a cluster that others made."""

    outputs: Mapping[str, Mapping[str, Any]]
    """The outputs of this stage and of those that it rests on, by stage and name."""

    site: Site
    """The namespace, nodes and software versions."""

    tags: Mapping[str, str]
    """The tags that repot puts on its resources on AWS and Azure."""

    def __init__(
        self, context: Context, stage: str, component: Any, outputs: Mapping[str, Mapping[str, Any]]
    ) -> None:
        self._context, self.stage, self.component, self.outputs = context, stage, component, outputs
        self.site, self.tags = context.site, context.capabilities.tags

    @cached_property
    def opts(self) -> pulumi.ResourceOptions:
        """Options with the providers for the cloud, and for Kubernetes and Keycloak once they
        run."""
        opts = self._context.on_cloud
        if self.stage != "cluster":
            opts = opts.merge(self._context.in_cluster)
        return opts.merge(self.platform.opts) if self.stage == "services" else opts

    @property
    def platform(self) -> Platform:
        """In the stack `services`, what a plugin gets: the realm, sign-in and the claims."""
        if not isinstance(self.component, Services):
            raise pulumi.RunError(f"Only the stack services has `platform`, and not {self.stage}.")
        return self.component.platform
