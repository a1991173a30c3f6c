"""Sign-in. The chart's `hub.config` holds the settings, under the name of this class."""
# ruff: noqa: F821

from repot_hub.authenticator import KeyCloakOAuthenticator

c.JupyterHub.authenticator_class = KeyCloakOAuthenticator
