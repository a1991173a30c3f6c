"""Grafana's dashboards, generated from tables of panels."""

import json

from repot.components.services.monitoring.dashboards import capacity, older_services, services
from repot.model.releases import NEWEST_RELEASE, SoftwareRelease
from repot.model.upgrades import IDENTITY, TRAEFIK


def dashboard_files(
    release: SoftwareRelease = NEWEST_RELEASE,
    *,
    has_conda_store: bool = True,
    has_dask: bool = True,
) -> dict[str, str]:
    """Return each dashboard's JSON, by the file name that Nebari gave its counterpart."""
    is_current = release.is_current
    dashboards = {
        "cluster_information.json": capacity.CLUSTER,
        "conda_store.json": services.CONDA_STORE if has_conda_store else None,
        "jupyterhub_dashboard.json": services.JUPYTERHUB,
        "keycloak.json": services.KEYCLOAK if is_current(IDENTITY) else older_services.KEYCLOAK,
        "traefik.json": services.TRAEFIK if is_current(TRAEFIK) else older_services.TRAEFIK,
        "usage_report.json": capacity.USAGE_WITH_DASK if has_dask else capacity.USAGE,
    }
    return {name: json.dumps(shown.model()) for name, shown in dashboards.items() if shown}
