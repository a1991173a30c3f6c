"""Grafana's dashboards, generated from tables of panels."""

import json

from repot.components.services.monitoring.dashboards import capacity, services

_DASHBOARDS = {
    "cluster_information.json": capacity.CLUSTER,
    "conda_store.json": services.CONDA_STORE,
    "jupyterhub_dashboard.json": services.JUPYTERHUB,
    "keycloak.json": services.KEYCLOAK,
    "traefik.json": services.TRAEFIK,
    "usage_report.json": capacity.USAGE,
}


def dashboard_files() -> dict[str, str]:
    """Return each dashboard's JSON, by the file name that Nebari gave its counterpart."""
    return {name: json.dumps(dashboard.model()) for name, dashboard in _DASHBOARDS.items()}
