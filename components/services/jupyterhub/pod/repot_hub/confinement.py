"""Takes from the platform's init containers every privilege that they can do without."""

from __future__ import annotations

from .account import ACCOUNT_MOUNTS
from .mounts import Settings

# Root sets the modes of folders, and replaces files, that belong to the user.
_ROOT_CAPABILITIES = ("DAC_OVERRIDE", "FOWNER")


def confined(settings: Settings) -> Settings:
    """Return the settings with each of their init containers confined."""
    containers = [_confined(container) for container in settings.get("init_containers", ())]
    return {**settings, "init_containers": containers}


def _confined(container: Settings) -> Settings:
    security = {**container["securityContext"], "capabilities": {"drop": ["ALL"]}}
    if security["runAsUser"] == 0:
        security["capabilities"]["add"] = list(_ROOT_CAPABILITIES)
        return {**container, "securityContext": security}
    # Git's ssh refuses to run as a user whom the image does not know.
    mounts = [*container["volumeMounts"], *ACCOUNT_MOUNTS]
    return {
        **container,
        "securityContext": {**security, "runAsNonRoot": True},
        "volumeMounts": mounts,
    }
