"""Declares Kuberhealthy and its checks from the config."""

import pulumi

from repot.components.services.argo.accounts import full_name
from repot.components.services.dask_gateway.settings import API_PORT, API_SERVICE
from repot.components.services.healthchecks import Healthchecks, HealthchecksArgs
from repot.model.keycloak import BASE_PATH
from repot.model.kuberhealthy import LOGICAL_NAME
from repot.stacks.context import Context


def declare(context: Context, opts: pulumi.ResourceOptions) -> None:
    config = context.config
    targets = {
        "conda-store": ("nebari-conda-store-server", 5000, "/conda-store/api/v1/"),
        "dask-gateway": (API_SERVICE, API_PORT, "/api/health"),
        "jupyterhub": ("hub", 8081, "/hub/health"),
        "keycloak": (context.site.release.keycloak_service, 80, f"{BASE_PATH}/realms/master"),
    }
    if config.argo_workflows.enabled:
        targets["argo"] = (f"{full_name(context.site)}-server", 2746, "/")
    if config.monitoring.enabled:
        targets["grafana"] = ("nebari-grafana", 80, "/monitoring/api/health")
    args = HealthchecksArgs(
        site=context.site,
        chart_version=config.monitoring.healthchecks.kuberhealthy_helm_version,
        targets={
            name: f"http://{service}.{config.namespace}:{port}{path}"
            for name, (service, port, path) in targets.items()
        },
        prometheus_release="nebari" if config.monitoring.enabled else None,
    )
    Healthchecks(LOGICAL_NAME, args, opts)
