"""The settings of jhub-apps, the launcher that replaces the hub's home page."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection
from typing import Any

from .mounts import Custom, Settings


def link(name: str, url: str) -> Settings:
    """A hub service that is only a link on the launcher."""
    return {"name": name, "display": True, "info": {"name": name, "url": url, "external": True}}


def links(custom: Custom, services: Collection[str]) -> list[Settings]:
    """Links to what is installed. `services` names those that have a hub token."""
    candidates = (
        ("Argo", "/argo", custom["argo-workflows-enabled"]),
        ("Users", "/auth/admin/nebari/console/", True),
        ("Environments", "/conda-store", True),
        ("Monitoring", "/monitoring", "monitoring" in services),
    )
    return [link(name, url) for name, url, installed in candidates if installed]


def traits(custom: Custom, list_environments: Callable[[Any], list[str]]) -> Settings:
    return {
        "conda_envs": list_environments,
        "hub_host": "hub",
        "jupyterhub_config_path": "/usr/local/etc/jupyterhub/jupyterhub_config.py",
        "service_workers": 4,
        **json.loads(custom["jhub-apps-overrides"]),
    }
