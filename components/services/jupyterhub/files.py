"""The code and dotfiles that the hub and users' servers mount."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files

_POD = files("repot.components.services.jupyterhub.pod")
HUB_PACKAGE = "repot_hub"
SERVER_CONFIG = "jupyter_server_config.py"
TELEMETRY_CONFIG = "jupyter_jupyterlab_pioneer_config.py"
CLONE_SCRIPT = "git-clone-update.sh"


@dataclass(frozen=True, kw_only=True)
class HubFiles:
    """The hub's and the servers' files, as texts by name.

    An adopted deployment gives those that run today, and no more.
    """

    hub_config: Mapping[str, str]  # Run by the hub in the order of their names.
    server_config: str | None
    telemetry_config: str
    ipython: Mapping[str, str]
    skeleton: Mapping[str, str]
    clone_script: str | None
    # The package that `hub_config` imports. The Helm values that only it needs come with it.
    hub_package: Mapping[str, str] = field(default_factory=dict)
    # False where the settings are written into `server_config` and `telemetry_config`.
    settings_as_json: bool = False
    log_format_as_json: bool = False  # True where only `telemetry_config` reads JSON.
    # More files for those two ConfigMaps.
    beside_server_config: Mapping[str, str] = field(default_factory=dict)
    beside_clone_script: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def packaged(cls) -> "HubFiles":
        lab = _texts("lab_config")
        return cls(
            hub_config=_texts("hub_config"),
            server_config=lab[SERVER_CONFIG],
            telemetry_config=lab[TELEMETRY_CONFIG],
            ipython={"ipython_config.py": lab["ipython_config.py"]},
            # Stored without the dot, so that no tool that packs or copies repot passes over them.
            skeleton={f".{name}": text for name, text in _texts("skeleton").items()},
            clone_script=_POD.joinpath(CLONE_SCRIPT).read_text(encoding="utf-8"),
            hub_package=_texts(HUB_PACKAGE),
            settings_as_json=True,
        )


def _texts(folder: str) -> dict[str, str]:
    entries = sorted(_POD.joinpath(folder).iterdir(), key=lambda entry: entry.name)
    return {
        entry.name: entry.read_text(encoding="utf-8")
        for entry in entries
        if entry.is_file() and not entry.name.startswith(".")
    }
