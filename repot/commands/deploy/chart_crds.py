"""Lets Argo's chart take CRDs that were installed without Helm. They may hold workflows."""

from collections.abc import Iterable
from functools import partial

from repot.clients.kubernetes.cluster import Cluster
from repot.clients.kubernetes.helm import read_releases
from repot.clients.kubernetes.nebari_objects import NebariObjects
from repot.deployment.deployment import Deployment
from repot.guard.plan import Step
from repot.migrate.releases import RELEASE
from repot.model.properties import urn_name
from repot.model.releases import RELEASES
from repot.model.values import value_at

_LOGICAL_NAME, _RELEASE_NAME = "argo", "argo-workflows"
_PLURALS = (
    *("clusterworkflowtemplates", "cronworkflows", "workflowartifactgctasks", "workflows"),
    *("workfloweventbindings", "workflowtaskresults", "workflowtasksets", "workflowtemplates"),
)


def give_to_chart(deployment: Deployment, steps: Iterable[Step]) -> None:
    """Mark Argo's CRDs as its chart's, or Helm would refuse them.

    Those of another version of Argo are left alone.
    """
    config = deployment.config
    applied = {urn_name(each.urn) for each in steps if each.type == RELEASE and each.op != "delete"}
    if (
        _LOGICAL_NAME in applied
        and value_at(config.argo_workflows.overrides, "crds.install") is not False
    ):
        kind = ("apiextensions.k8s.io/v1", "CustomResourceDefinition")
        names = [f"{each}.argoproj.io" for each in _PLURALS]
        cluster = deployment.cluster()
        NebariObjects(cluster).give_to_helm(
            {kind: names}, _RELEASE_NAME, config.namespace, partial(_can_share, cluster)
        )


def _can_share(cluster: Cluster, namespace: str) -> bool:
    """Return whether the namespace's Argo is gone, or has the same chart as ours.

    The chart keeps its CRDs when it is uninstalled, so no deployment removes another's.
    """
    release = read_releases(cluster, namespace).get(_RELEASE_NAME)
    ours = {each.charts[_RELEASE_NAME].version for each in RELEASES.values()}
    return release is None or release.record["chart"]["metadata"]["version"] in ours
