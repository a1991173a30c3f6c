"""The realm, and the provider that manages it."""

import pulumi
import pulumi_keycloak as keycloak

from repot.components.kit import CaBundle, CaBundleArgs, Trust
from repot.components.services.realm import OutsideSignIn, Realm, RealmArgs
from repot.config.security import Authentication
from repot.config.trust import is_verified, is_verified_in_pods
from repot.model.keycloak import ADMIN_CLIENT, BASE_PATH, BOT_USER
from repot.stacks.context import Context


def provider(context: Context) -> keycloak.Provider:
    return keycloak.Provider(
        "keycloak",
        url=context.identity.url,
        base_path=BASE_PATH,
        client_id=ADMIN_CLIENT,
        username=BOT_USER,
        password=pulumi.Output.secret(context.identity.bot_password),  # The SDK does not mark it.
        client_timeout=60,
        tls_insecure_skip_verify=not is_verified(context.config),
        root_ca_certificate=context.config.certificate.ca_bundle,
    )


def declare(context: Context, opts: pulumi.ResourceOptions) -> Realm:
    security = context.config.security
    args = RealmArgs(
        host=context.ingress.host,
        keycloak_major=context.site.release.keycloak_major,
        display_name=security.keycloak.realm_display_name,
        shared_users_group=security.shared_users_group,
        sign_in=_outside_sign_in(security.authentication),
    )
    return Realm("realm", args, opts)


def declare_trust(context: Context, opts: pulumi.ResourceOptions) -> Trust:
    pem = context.config.certificate.ca_bundle
    return Trust(
        verifies=is_verified_in_pods(context.config, context.adoption is not None),
        bundle=CaBundle("ca-bundle", CaBundleArgs(site=context.site, pem=pem), opts)
        if pem
        else None,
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
