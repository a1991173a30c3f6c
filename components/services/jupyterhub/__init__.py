"""JupyterHub, and what its users' servers mount."""

from repot.components.services.jupyterhub.args import (
    CondaStoreAccess,
    IdleLimits,
    JupyterHubArgs,
    LabSettings,
)
from repot.components.services.jupyterhub.files import HubFiles
from repot.components.services.jupyterhub.hub import JupyterHub
from repot.components.services.jupyterhub.sign_in import SignOut

__all__ = [
    "CondaStoreAccess",
    "HubFiles",
    "IdleLimits",
    "JupyterHub",
    "JupyterHubArgs",
    "LabSettings",
    "SignOut",
]
