"""Stops a plan that would create CRDs which another Traefik on the cluster has installed."""

from collections.abc import Mapping

from kubernetes import client

from repot.errors import RepotError
from repot.model.data import is_cluster
from repot.model.properties import urn_name
from repot.model.traefik import NEWER_GROUP
from repot.operations.deployment.opening import Deployment
from repot.operations.plans.stage_plan import StagePlan


def require_own_crds(deployment: Deployment, planned: Mapping[str, StagePlan]) -> None:
    """Raise if such a CRD exists. Creating it would fail, or would rewrite the other's schema."""
    if any(is_cluster(step.type) and step.op != "update" for step in planned["cluster"].steps):
        return
    created = [urn_name(step.urn) for step in planned["addons"].steps if step.op == "create"]
    names = [name.rpartition("-")[2] for name in created if name.endswith(NEWER_GROUP)]
    if not (names and planned["cluster"].outputs):
        return
    cluster = deployment.cluster()
    definitions = client.ApiextensionsV1Api(cluster.core.api_client)
    for name in names:
        selector = f"metadata.name={name}"
        if cluster.listed(definitions.list_custom_resource_definition, field_selector=selector):
            raise RepotError(
                f"The cluster already has the CRD {name}, which another Traefik installed. "
                "Nothing was changed. To use its CRDs, set `ingress.shared_crds: true`."
            )
