"""Write and read nebari-config.yaml as Nebari does."""

import os
import sys
from pathlib import Path
from typing import Any
from unittest.mock import Mock

from _nebari.config import read_configuration, write_configuration
from _nebari.initialize import render_config
from _nebari.provider.cloud import amazon_web_services, google_cloud
from nebari.plugins import nebari_plugin_manager
from nebari.schema import ProviderEnum

# Validation asks AWS for these. The emulator lacks the first, and is slow to list the second.
LOOK_UPS = {
    "kubernetes_versions": ["1.29", "1.31", "1.32"],
    "instances": ["m5.xlarge", "m5.2xlarge", "g4dn.xlarge"],
}
GOOGLE_LOOK_UPS = {
    "check_credentials": None,
    "regions": ["us-central1"],
    "kubernetes_versions": ["1.31.13-gke.1023000"],
    "instances": ["e2-highmem-4", "e2-standard-4", "e2-standard-8", "n1-standard-8"],
}


def answer_look_ups() -> None:
    for name, found in GOOGLE_LOOK_UPS.items():
        setattr(google_cloud, name, Mock(return_value=found))
    for function, answer in LOOK_UPS.items():
        setattr(amazon_web_services, function, Mock(return_value=answer))


def write(path: Path, settings: dict[str, Any]) -> None:
    """What `nebari init` writes, with the settings laid over it."""
    block = settings.get("amazon_web_services") or settings.get("google_cloud_platform", {})
    os.environ["PROJECT_ID"] = block.get("project", "")  # Where `nebari init` reads Google's.
    config = render_config(
        project_name=settings["project_name"],
        nebari_domain=settings["domain"],
        cloud_provider=ProviderEnum(settings["provider"]),
        region=block.get("region"),
        disable_prompt=True,
    )
    _overlay(config, settings)
    write_configuration(path, config)


def read(path: Path) -> Any:
    try:
        return read_configuration(path, nebari_plugin_manager.config_schema)
    except ValueError as error:
        sys.exit(f"Nebari rejects {path}: {error}")


def _overlay(config: dict[str, Any], settings: dict[str, Any]) -> None:
    for key, value in settings.items():
        if isinstance(value, dict) and isinstance(config.get(key), dict):
            _overlay(config[key], value)
        else:
            config[key] = value
