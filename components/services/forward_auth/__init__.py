"""Sign-in as a Traefik middleware."""

from repot.components.services.forward_auth.forward_auth import ForwardAuth, ForwardAuthArgs

__all__ = ["ForwardAuth", "ForwardAuthArgs"]
