"""What Prometheus scrapes besides the cluster itself."""

from typing import Any

import pulumi

from repot.components.kit import Site
from repot.model.keycloak import BASE_PATH, MANAGEMENT_PORT
from repot.model.upgrades import IDENTITY, MONITORING

# Each is the `job` label of stored series, so a new name would cut every graph in two.
HUB_JOB = "Jupyterhub"
KEYCLOAK_JOB = "Keycloak Target"
CONDA_STORE_JOB = "Conda Store Target"

_DISCOVERED = "__meta_kubernetes_"
_ANNOTATION = f"{_DISCOVERED}service_annotation_prometheus_io_"


def scrape_configs(
    site: Site, hub_token: pulumi.Input[str], *, has_conda_store: bool
) -> list[dict[str, Any]]:
    domain = f"{site.namespace}.svc"
    # This job is down unless the operator runs Kuberhealthy, as an adopted deployment may.
    kuberhealthy = _fixed("kuberhealthy", f"kuberhealthy.{domain}.cluster.local", "/metrics")
    kuberhealthy |= {"honor_labels": True, "scrape_interval": "1m"}
    conda_store = _fixed(
        CONDA_STORE_JOB, f"nebari-conda-store-server.{domain}:5000", "/conda-store/metrics"
    )
    return [
        *([] if site.release.is_current(MONITORING) else [kuberhealthy]),
        _keycloak(site, domain),
        *([conda_store] if has_conda_store else []),
        _fixed(HUB_JOB, f"hub.{domain}:8081", "/hub/metrics")
        | {"authorization": {"type": "Bearer", "credentials": hub_token}},
        _annotated_services(),
    ]


def _keycloak(site: Site, domain: str) -> dict[str, Any]:
    service = site.release.keycloak_service
    if site.release.is_current(IDENTITY):
        return _fixed(KEYCLOAK_JOB, f"{service}.{domain}:{MANAGEMENT_PORT}", f"{BASE_PATH}/metrics")
    service = (site.nebari and site.nebari.scraped_keycloak) or service
    return _fixed(KEYCLOAK_JOB, f"{service}.{domain}", f"{BASE_PATH}/realms/master/metrics")


def _fixed(job: str, target: str, path: str) -> dict[str, Any]:
    return {"job_name": job, "metrics_path": path, "static_configs": [{"targets": [target]}]}


def _annotated_services() -> dict[str, Any]:
    """Return the job that scrapes any Service with `prometheus.io/*` annotations."""
    return {
        "job_name": "Kubernetes Services",
        "honor_labels": True,
        "kubernetes_sd_configs": [{"role": "endpoints"}],
        "relabel_configs": [
            {"action": "keep", "source_labels": [f"{_ANNOTATION}scrape"], "regex": True},
            {"action": "drop", "source_labels": [f"{_ANNOTATION}scrape_slow"], "regex": True},
            _set("__scheme__", f"{_ANNOTATION}scheme", regex="(https?)"),
            _set("__metrics_path__", f"{_ANNOTATION}path", regex="(.+)"),
            _set(
                "__address__",
                "__address__",
                f"{_ANNOTATION}port",
                regex=r"(.+?)(?::\d+)?;(\d+)",
                replacement="$1:$2",
            ),
            {
                "action": "labelmap",
                "regex": f"{_ANNOTATION}param_(.+)",
                "replacement": "__param_$1",
            },
            {"action": "labelmap", "regex": f"{_DISCOVERED}service_label_(.+)"},
            _set("namespace", f"{_DISCOVERED}namespace"),
            _set("service", f"{_DISCOVERED}service_name"),
            _set("node", f"{_DISCOVERED}pod_node_name"),
        ],
    }


def _set(label: str, *sources: str, **how: str) -> dict[str, Any]:
    return {"action": "replace", "target_label": label, "source_labels": list(sources), **how}
