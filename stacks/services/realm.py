"""Declares Keycloak's realm from the config."""

import pulumi

from repot.components.services.realm import OutsideSignIn, Realm, RealmArgs
from repot.config.security import Authentication
from repot.stacks.context import Context


def declare(context: Context, opts: pulumi.ResourceOptions) -> Realm:
    security = context.config.security
    args = RealmArgs(
        host=context.ingress.host,
        keycloak_major=context.site.release.keycloak_major,
        display_name=security.keycloak.realm_display_name,
        shared_users_group=security.shared_users_group,
        sign_in=_outside_sign_in(security.authentication),
        has_reader=context.has_workflow_controller or not context.site.hardened,
        nebari=context.site.nebari,
    )
    return Realm("realm", args, opts)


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
