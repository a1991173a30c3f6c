"""What an operator adds to the platform: Helm charts, and containers under a path."""

from repot.components.services.extensions.container import (
    ContainerExtension,
    ContainerExtensionArgs,
    KeycloakAdmin,
)
from repot.components.services.extensions.helm import HelmExtension, HelmExtensionArgs

__all__ = [
    "ContainerExtension",
    "ContainerExtensionArgs",
    "HelmExtension",
    "HelmExtensionArgs",
    "KeycloakAdmin",
]
