"""Deploy a Nebari data science platform with Pulumi. These functions never print or exit."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from repot.api import *  # noqa: F403

# These start in a fraction of the time, without Pulumi's and Kubernetes' libraries.
_LIGHT = {
    "ConfigError": "repot.config",
    "deploy": "repot.operations.deploys.deploying",
    "generate_ci": "repot.pipelines",
    "info": "repot.config.about",
    "init": "repot.config.starting",
    "plugins": "repot.config.about",
    "schema": "repot.config.schema",
    "validate": "repot.config.validating",
}


def __getattr__(name: str) -> Any:
    # On demand, since the Pulumi program and the components are in this package too.
    if name.startswith("_") and name != "__all__":
        raise AttributeError(name)
    if name in _LIGHT:
        return getattr(import_module(_LIGHT[name]), name)
    api = import_module("repot.api")
    if name != "__all__" and name not in api.__all__:
        raise AttributeError(f"module 'repot' has no attribute {name!r}")
    return getattr(api, name)
