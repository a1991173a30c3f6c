"""The hub's client in Keycloak, and the settings of its authenticator."""

from typing import Any
from urllib.parse import quote_plus

import pulumi

from repot.components.kit import OidcClient, OidcClientArgs, RealmAccess, ScopedRole, Site

_CALLBACK_PATH = "/hub/oauth_callback"
_LOGIN_PATH = "/hub/login"

# Dask Gateway has no client of its own. It asks the hub for a user's roles.
_GROUP_ROLES = {
    "admin": ["jupyterhub_admin", "dask_gateway_admin"],
    "developer": ["jupyterhub_developer", "dask_gateway_developer"],
    "analyst": ["jupyterhub_developer"],
}
_SCOPED_ROLES = {
    "allow-app-sharing-role": ScopedRole(
        description="Allow app sharing for apps created via JupyterHub App Launcher (jhub-apps)",
        attributes={"component": "jupyterhub", "scopes": "shares,read:users:name,read:groups:name"},
    ),
    "allow-read-access-to-services-role": ScopedRole(
        description=(
            "Allow read access to services, such that they are visible on the home page"
            " e.g. conda-store"
        ),
        attributes={"component": "jupyterhub", "scopes": "read:services"},
        groups=["analyst"],
    ),
    "allow-group-directory-creation-role": ScopedRole(
        description=(
            "Grants a group the ability to manage the creation of its corresponding"
            " mounted directory."
        ),
        attributes={"component": "shared-directory", "scopes": "write:shared-mount"},
        groups=["admin", "analyst", "developer"],
    ),
}


def client_args(realm: RealmAccess) -> OidcClientArgs:
    return OidcClientArgs(
        realm=realm,
        client_id="jupyterhub",
        redirect_paths=[_LOGIN_PATH, _CALLBACK_PATH],
        group_roles=_GROUP_ROLES,
        scoped_roles=_SCOPED_ROLES,
        service_account_roles=["view-clients", "view-realm", "view-users"],
        attribute_claims=["jupyterlab_profiles"],
    )


def authenticator_config(site: Site, realm: RealmAccess, client: OidcClient) -> dict[str, Any]:
    known = client.settings()
    traits = {
        "client_id": known["client_id"],
        "client_secret": known["client_secret"],
        "authorize_url": known["authentication_url"],
        "token_url": known["token_url"],
        "userdata_url": known["userinfo_url"],
        "realm_api_url": known["realm_api_url"],
        "oauth_callback_url": realm.url(_CALLBACK_PATH),
        "login_service": "Keycloak",
        "allowed_groups": [
            "/analyst",
            "/developer",
            "/admin",
            "jupyterhub_admin",
            "jupyterhub_developer",
        ],
        "admin_groups": ["/admin", "jupyterhub_admin"],
        "claim_groups_key": "groups",
        "claim_roles_key": "roles",
        "manage_groups": True,
        "manage_roles": True,
        "refresh_pre_spawn": True,
        # Each of the next two is followed by its name in OAuthenticator before version 16.
        "username_claim": "preferred_username",
        "username_key": "preferred_username",
        "validate_server_cert": False,
        "tls_verify": False,
    }
    if site.release.requests_openid_scope:
        traits["scope"] = ["openid", "profile", "email"]
    return {"Authenticator": {"enable_auth_state": True}, "KeyCloakOAuthenticator": traits}


def logout_url(realm: RealmAccess) -> pulumi.Output[str]:
    """Ends the Keycloak session too, or the next visit would sign the user straight back in."""
    back = realm.url(_LOGIN_PATH).apply(quote_plus)
    return pulumi.Output.concat(realm.endpoint("logout"), "?redirect_uri=", back)
