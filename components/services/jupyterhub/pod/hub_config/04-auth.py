"""Sign-in. The chart's `hub.config` holds the settings, under the name of this class."""
# ruff: noqa: F821

from repot_hub.authenticator import KeyCloakOAuthenticator
from repot_hub.service_tokens import revoke_replaced_at_start

revoke_replaced_at_start()
c.JupyterHub.authenticator_class = KeyCloakOAuthenticator
