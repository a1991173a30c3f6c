"""Argo Workflows."""

from repot.components.services.argo.argo import Argo, ArgoArgs
from repot.components.services.argo.older_controller import KeycloakReader

__all__ = ["Argo", "ArgoArgs", "KeycloakReader"]
