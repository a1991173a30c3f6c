"""The config's settings for Keycloak's realm."""

import pulumi

from repot.components import OutsideSignIn, RealmSettings
from repot.config.security import Authentication
from repot.stacks.context import Context


def settings(context: Context) -> RealmSettings:
    security = context.config.security
    return RealmSettings(
        display_name=security.keycloak.realm_display_name,
        shared_users_group=security.shared_users_group,
        sign_in=_outside_sign_in(security.authentication),
    )


def _outside_sign_in(authentication: Authentication) -> OutsideSignIn | None:
    if authentication.type == "password":
        return None
    client = authentication.config
    assert client and client.client_id and client.client_secret
    secret = pulumi.Output.secret(client.client_secret.get_secret_value())
    if authentication.type == "GitHub":
        return OutsideSignIn.github(client.client_id, secret)
    assert client.auth0_subdomain
    return OutsideSignIn.auth0(client.auth0_subdomain, client.client_id, secret)
