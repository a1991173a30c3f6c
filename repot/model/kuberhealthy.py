"""Kuberhealthy's names. Nebari applies it with no state, so the driver must know them too."""

RELEASE = "kuberhealthy"
LOGICAL_NAME = "healthchecks"
API_VERSION, CHECK_KIND = "comcast.github.io/v1", "KuberhealthyCheck"
CHECKED = ("argo", "conda-store", "dask-gateway", "grafana", "jupyterhub", "keycloak")


def check_name(service: str) -> str:
    return f"{service}-http-check"
