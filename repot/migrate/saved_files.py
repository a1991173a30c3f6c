"""Takes from Nebari's state the code, dashboards and quirks that an adopted platform keeps."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from repot.config import Config
from repot.config.quirks import Part
from repot.config.saved import require_storable
from repot.errors import RepotError
from repot.migrate.quirks import Platform, kept_quirks
from repot.model.nebari_quirks import stored_as
from repot.tfstate.resources import LegacyResource

# The ConfigMaps whose every key is a saved file, but for the two below.
_CONFIG_MAPS = {
    Part.LAB: "etc-jupyter",
    Part.IPYTHON: "etc-ipython",
    Part.SKELETON: "etc-skel",
    Part.CLONE: "git-clone-update",
    Part.CONDA_STORE: "conda-store-config",
    Part.DASK_GATEWAY: "nebari-daskgateway-gateway",
    Part.DASK_CONTROLLER: "nebari-daskgateway-controller",
    Part.DASHBOARDS: "nebari-grafana-dashboards-main",
}
_GALLERY_FILE = "jupyter_gallery_config.json"  # Made from the config, tokens included.
_TELEMETRY_FILE = "jupyter_jupyterlab_pioneer_config.py"  # Mounted only while telemetry is on.
# Helm fills the passwords into these templates later, from other values.
_KEYCLOAK_TEMPLATES = ("extraEnv", "extraInitContainers", "extraVolumeMounts", "extraVolumes")
# Any other part is of the services stack.
_STAGES = {
    Part.REGISTRY_LOGIN: "addons",
    Part.KEYCLOAK_SCRIPTS: "identity",
    Part.KEYCLOAK_VALUES: "identity",
}
# Each kind that signs in to the registry, and the way to its pod.
_LOGIN_PODS = {"Job": ("template",), "CronJob": ("jobTemplate", "spec", "template")}
# A weak password, such as "admin", is in Nebari's code by chance.
_SHORTEST_TRACED_SECRET = 12


@dataclass(frozen=True)
class Saved:
    """The files and the quirks that an import saves."""

    files: dict[str, str] = field(repr=False)  # By stage/part/name.
    kept: dict[str, Any]  # For `Adoption.kept`.


def save(legacy: Sequence[LegacyResource], config: Config) -> Saved:
    """Save the files that these resources hold, whichever stages and release they come from."""
    platform = Platform(legacy, config.namespace)
    parts = dict(_from_charts(platform)) | dict(_from_config_maps(platform, config))
    if scripts := dict(_login_scripts(platform)):
        parts[Part.REGISTRY_LOGIN] = scripts
    files = {
        f"{_STAGES.get(part, 'services')}/{part}/{name}": text
        for part, texts in parts.items()
        for name, text in texts.items()
    }
    for name, text in files.items():
        if not isinstance(text, str):
            raise RepotError(f"Nebari's state holds no text for the file {name!r}.")
    require_storable(files)
    _require_no_secret(files, legacy, config)
    kept = kept_quirks(platform, config)
    if empty := [str(part) for part, texts in parts.items() if not texts]:
        kept |= stored_as(empty_parts=empty)
    return Saved(dict(sorted(files.items())), kept)


def _from_charts(platform: Platform) -> Iterator[tuple[Part, dict[str, Any]]]:
    if hub := platform.own_values(platform.hub_release, "hub", "extraConfig"):
        yield Part.HUB, hub
    if scripts := platform.own_values("keycloak", "startupScripts"):
        yield Part.KEYCLOAK_SCRIPTS, scripts
    if values := platform.own_values("keycloak"):
        yield (
            Part.KEYCLOAK_VALUES,
            {key: values[key] for key in _KEYCLOAK_TEMPLATES if key in values},
        )


def _from_config_maps(platform: Platform, config: Config) -> Iterator[tuple[Part, dict[str, Any]]]:
    for part, name in _CONFIG_MAPS.items():
        texts = platform.data("config_map", name)
        if texts is None:
            continue
        if part is Part.LAB:
            texts.pop(_GALLERY_FILE, None)
            if config.telemetry.jupyterlab_pioneer.enabled and _TELEMETRY_FILE in texts:
                yield Part.TELEMETRY, {_TELEMETRY_FILE: texts.pop(_TELEMETRY_FILE)}
        yield part, texts


def _login_scripts(platform: Platform) -> Iterator[tuple[str, Any]]:
    for kind, pod in _LOGIN_PODS.items():
        spec = ("manifest", "value", "spec", *pod, "spec")
        if script := platform.get(
            kind.lower(), "extcr-cred-updater", *spec, "containers", 0, "command", 2
        ):
            yield f"{kind}.sh", script


def _require_no_secret(
    files: dict[str, str], legacy: Sequence[LegacyResource], config: Config
) -> None:
    given = config.secret_texts()
    written_in = {config.jupyterlab.preferred_dir, config.telemetry.jupyterlab_pioneer.log_format}
    traced = {
        text for text in (*given, *_generated(legacy)) if len(text) >= _SHORTEST_TRACED_SECRET
    }
    quoted = {f'"{text}"' for text in given & written_in}
    for name, text in files.items():
        if any(secret in text for secret in traced | quoted):
            raise RepotError(
                f"The file {name} runs in the cluster with one of the deployment's secrets in it, "
                "and would be saved for you to commit. Take the secret out of its ConfigMap or "
                "chart, or write the value in the config if it is no secret. Then import again."
            )


def _generated(legacy: Sequence[LegacyResource]) -> Iterator[str]:
    for old in legacy:
        if old.type == "random_password" and isinstance(text := old.attributes.get("result"), str):
            yield text
            yield base64.b64encode(text.encode()).decode()  # As conda-store's tokens are used.
