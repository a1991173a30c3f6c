"""Where a teardown works: the deployment's own cluster, or what is left without it."""

from functools import cached_property

from repot.clients.kubernetes.claims import Claims
from repot.deployment.deployment import Deployment
from repot.errors import RefusedError, RepotError
from repot.model.properties import reveal

_PROVIDER = "pulumi:providers:kubernetes"


class TargetCluster:
    """The cluster that a teardown acts on.

    Creating this object changes nothing, and raises unless the cluster is this deployment's or
    surely gone.
    """

    def __init__(self, deployment: Deployment, said_gone: bool) -> None:
        self._deployment = deployment
        self.orphans = deployment.cloud.orphans
        self.state = deployment.backend.states["cluster"]  # As it was before the teardown.
        self.is_gone = not self._exists(said_gone)
        if said_gone and not self.is_gone:
            raise RefusedError(
                "This deployment's cluster is still there, and --cluster-gone would leave all "
                "that runs in it behind. Destroy without that flag."
            )

    @cached_property
    def claims(self) -> Claims | None:
        """The namespace's claims, or None where there is no way into the cluster."""
        deployment = self._deployment
        # A cloud's cluster that never gave its kubeconfig is not in the operator's own either.
        if self.is_gone or (self.orphans and not self.state.outputs.get("kubeconfig")):
            return None
        return Claims(deployment.cluster(), deployment.config.namespace)

    def point_providers_here(self, stage: str) -> None:
        """Make sure that Pulumi will work on the cluster that has been checked."""
        deployment = self._deployment
        if self.is_gone or self.orphans:
            return
        deployment.require_same_target()
        # A destroy goes by the stored context, which the config may no longer name.
        context = deployment.cloud.kube_context(deployment.config)
        outdated = [
            urn
            for urn, each in deployment.backend.states[stage].resources.items()
            if each["type"] == _PROVIDER and reveal(each["inputs"]).get("context") != context
        ]
        if not outdated:
            return
        resources = deployment.backend.entries(stage)
        for each in (each for each in resources if each["urn"] in outdated):
            for settings in (each["inputs"], each.get("outputs", {})):
                settings.pop("context", None)
                settings.update({"context": context} if context else {})
        deployment.backend.overwrite(stage, resources)

    def _exists(self, said_gone: bool) -> bool:
        deployment = self._deployment
        if self.orphans:
            deployment.require_same_target()
            return self.orphans.cluster_exists(deployment.config, self.state)
        try:
            deployment.require_same_target()
        except RepotError as error:
            if said_gone:
                return False
            raise type(error)(
                f"{error}\nNothing was destroyed. If this deployment's cluster has been deleted "
                "for good, add --cluster-gone, and repot forgets what was in it."
            ) from None
        return True
