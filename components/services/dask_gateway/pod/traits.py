"""The gateway's and the controller's configuration, from the platform's JSON settings."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_PORT = 8000
_CONTROLLER_KEYS = {
    "log_level": "loglevel",
    "backoff_base_delay": "backoffBaseDelay",
    "backoff_max_delay": "backoffMaxDelay",
    "completed_cluster_cleanup_period": "completedClusterCleanupPeriod",
    "completed_cluster_max_age": "completedClusterMaxAge",
    "k8s_api_rate_limit": "k8sApiRateLimit",
    "k8s_api_rate_limit_burst": "k8sApiRateLimitBurst",
}


def read_settings(path: str = "/var/lib/dask-gateway/config.json") -> dict[str, Any]:
    settings: dict[str, Any] = json.loads(Path(path).read_text(encoding="utf-8"))
    return settings


def gateway_traits(settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    defaults, image = settings["cluster"], settings["cluster-image"]
    return {
        "DaskGateway": {
            "address": f":{_PORT}",
            "log_level": settings["gateway"]["loglevel"],
            "backend_class": "dask_gateway_server.backends.kubernetes.KubeBackend",
        },
        "KubeBackend": _instance(settings),
        "KubeClusterConfig": {
            "image": f"{image['name']}:{image['tag']}",
            "worker_threads": defaults["worker_cores"],
            **defaults,
        },
        "JupyterHubAuthenticator": {
            key: settings[key] for key in ("jupyterhub_api_url", "jupyterhub_api_token")
        },
    }


def controller_traits(settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    middleware = {
        key: settings[f"gateway_cluster_middleware_{key}"] for key in ("name", "namespace")
    }
    return {
        "KubeController": {
            **_instance(settings),
            **{trait: settings["controller"][key] for trait, key in _CONTROLLER_KEYS.items()},
            "address": f":{_PORT}",
            "proxy_prefix": settings["gateway"]["prefix"],
            "proxy_web_entrypoint": "websecure",
            "proxy_web_middlewares": [middleware],
            "proxy_tcp_entrypoint": "tcp",
        }
    }


def assign(config: Any, traits: Mapping[str, Mapping[str, Any]]) -> None:
    """Set each trait on a traitlets Config."""
    for owner, values in traits.items():
        config[owner].update(values)


def _instance(settings: Mapping[str, Any]) -> dict[str, str]:
    name, namespace = settings["gateway_service_name"], settings["gateway_service_namespace"]
    instance = settings.get("gateway_instance", name)
    return {"gateway_instance": instance, "api_url": f"http://{name}.{namespace}:{_PORT}/api"}
