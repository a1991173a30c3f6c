"""Lets Argo's chart take CRDs that were installed without Helm. They may hold workflows."""

from collections.abc import Iterable

from repot.clouds.kubernetes.nebari_objects import NebariObjects
from repot.guard.plan import Step
from repot.migrate.releases import RELEASE
from repot.model.properties import urn_name
from repot.model.values import value_at
from repot.operations.deployment.opening import Deployment

_LOGICAL_NAME, _RELEASE_NAME = "argo", "argo-workflows"
_PLURALS = (
    *("clusterworkflowtemplates", "cronworkflows", "workflowartifactgctasks", "workflows"),
    *("workfloweventbindings", "workflowtaskresults", "workflowtasksets", "workflowtemplates"),
)


def give_to_chart(deployment: Deployment, steps: Iterable[Step]) -> None:
    """Helm would refuse them. Those of another release are left to that."""
    config = deployment.config
    applied = {urn_name(each.urn) for each in steps if each.type == RELEASE and each.op != "delete"}
    if (
        _LOGICAL_NAME in applied
        and value_at(config.argo_workflows.overrides, "crds.install") is not False
    ):
        kind = ("apiextensions.k8s.io/v1", "CustomResourceDefinition")
        names = [f"{each}.argoproj.io" for each in _PLURALS]
        NebariObjects(deployment.cluster()).give_to_helm(
            {kind: names}, _RELEASE_NAME, config.namespace
        )
