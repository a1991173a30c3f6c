"""Deploy a Nebari data science platform with Pulumi. These functions never print or exit."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from repot.api import *  # noqa: F403

# These start in a fraction of the time, without Pulumi's and Kubernetes' libraries.
_LIGHT = {
    "ConfigError": "repot.config",
    "deploy": "repot.commands.deploy.command",
    "generate_ci": "repot.commands.ci.command",
    "info": "repot.commands.info",
    "init": "repot.commands.init",
    "plugins": "repot.commands.plugin",
    "schema": "repot.commands.schema",
    "validate": "repot.commands.validate",
}


def require_supported_system() -> None:
    """Raise on Windows, which lacks the forks and signals with which repot runs its program."""
    if sys.platform == "win32":
        raise OSError("repot needs Linux, macOS or WSL. On Windows, run it inside WSL.")


def __getattr__(name: str) -> Any:
    # On demand, since the Pulumi program and the components are in this package too.
    if name.startswith("_") and name != "__all__":
        raise AttributeError(name)
    require_supported_system()
    if name in _LIGHT:
        return getattr(import_module(_LIGHT[name]), name)
    api = import_module("repot.api")
    if name != "__all__" and name not in api.__all__:
        raise AttributeError(f"module 'repot' has no attribute {name!r}")
    return getattr(api, name)
