"""What an adopted platform keeps of Nebari's ways. The import records each, and stacks obey."""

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


# The keys of `Adoption.kept`.
CHECKSUMS = "checksums"  # From the checksum of the saved files to the one on the running pods.
EMPTY_PARTS = "empty_parts"  # Saved with no file, which is not the same as never saved.
LAB_DIGEST = "jupyterlab.digest"
TELEMETRY_DIGEST = "telemetry.digest"
THEME_DEFAULTS = "theme.jupyterhub.defaults"
LAB_SETTINGS_AS_TEXT = "jupyterlab.default_settings.as_text"
CONDA_SETTINGS_AS_TEXT = "conda_store.extra_settings.as_text"
HOME_SIZE = "storage.shared_filesystem.spelled"
CONDA_STORE_SIZE = "storage.conda_store.spelled"
NULL_TOLERATIONS = "tolerations.null_values"  # For a taint with no value, in place of "".
NO_MONITORING_TOKEN = "jupyterhub.no_monitoring_token"
CONTROLLER_LEFTOVERS = "argo_workflows.controller_leftovers"
LOKI_SELF_MONITORING = "monitoring.loki_self_monitoring"
SCRAPED_KEYCLOAK = "monitoring.keycloak_service"
CEPH_DISK_SIZE = "ceph.disk_size"
CEPH_PARAMETERS = "ceph.storage_class_parameters"
CONTAINER_EXTENSIONS = "tf_extensions.adopted"  # Their names.
TOKEN_IN_POD = "certificate.token_in_pod"  # Cloudflare's, as a plain variable of Traefik.
# Those that go with the saved files.
OF_CODE = (EMPTY_PARTS, LAB_DIGEST, TELEMETRY_DIGEST)

Path = Sequence[str | int]


def lab_digest(lab: JupyterLab) -> str:
    """Of the settings that Nebari writes into jupyter_server_config.py."""
    return digest([lab.idle_culler.model_dump(), lab.preferred_dir or ""])


def telemetry_digest(pioneer: Pioneer) -> str:
    return digest(pioneer.log_format or "")


def unset_theme_keys(config: Config) -> list[str]:
    theme = config.theme.jupyterhub
    unset = [key for key in HubTheme.model_fields if key not in theme.model_fields_set]
    return [*unset, *(["version"] if theme.version == f"v{config.nebari_version}" else [])]


def with_text_at(value: Any, paths: Sequence[Path]) -> Any:
    """Numbers and booleans at those paths as text, which Terraform makes of them in mixed maps."""

    def below(step: str | int) -> list[Path]:
        return [path[1:] for path in paths if path and path[0] == step]

    if isinstance(value, Mapping):
        return {key: with_text_at(item, below(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [with_text_at(item, below(index)) for index, item in enumerate(value)]
    if isinstance(value, int | float) and any(not path for path in paths):
        return terraform_json(value)
    return value
