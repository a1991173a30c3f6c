"""What the import and the program both compute from a config, to compare it with Nebari's."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any

from repot.config.jupyter import HubTheme, JupyterLab, Pioneer
from repot.config.root import Config
from repot.model.encoding import digest, terraform_json


class Part(StrEnum):
    """The folders of saved files."""

    REGISTRY_LOGIN = "registry-login"
    KEYCLOAK_SCRIPTS = "keycloak-scripts"
    KEYCLOAK_VALUES = "keycloak-values"
    HUB = "hub"
    LAB = "lab"
    TELEMETRY = "telemetry"
    IPYTHON = "ipython"
    SKELETON = "skeleton"
    CLONE = "clone"
    CONDA_STORE = "conda-store"
    DASK_GATEWAY = "dask-gateway"
    DASK_CONTROLLER = "dask-controller"
    DASHBOARDS = "dashboards"


Path = Sequence[str | int]


def lab_digest(lab: JupyterLab) -> str:
    """Return a hash of the settings that Nebari writes into jupyter_server_config.py."""
    return digest([lab.idle_culler.model_dump(), lab.preferred_dir or ""])


def telemetry_digest(pioneer: Pioneer) -> str:
    return digest(pioneer.log_format or "")


def unset_theme_keys(config: Config) -> list[str]:
    theme = config.theme.jupyterhub
    unset = [key for key in HubTheme.model_fields if key not in theme.model_fields_set]
    return [*unset, *(["version"] if theme.version == f"v{config.nebari_version}" else [])]


def with_text_at(value: Any, paths: Sequence[Path]) -> Any:
    """Turn the numbers and booleans at those paths into text, as Terraform does in mixed maps."""

    def below(step: str | int) -> list[Path]:
        return [path[1:] for path in paths if path and path[0] == step]

    if isinstance(value, Mapping):
        return {key: with_text_at(item, below(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [with_text_at(item, below(index)) for index, item in enumerate(value)]
    if isinstance(value, int | float) and any(not path for path in paths):
        return terraform_json(value)
    return value
