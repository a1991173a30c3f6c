"""Signing in through GitHub or Auth0, for people who already have an account."""

from dataclasses import dataclass
from typing import Self

import pulumi
import pulumi_keycloak as keycloak

from repot.components.kit import Component
from repot.model.keycloak import LINKING_FLOW, PASSWORD_STEP


@dataclass(frozen=True, kw_only=True)
class OutsideSignIn:
    """An outside identity provider. `OutsideSignIn.github` and `OutsideSignIn.auth0` fill in all
    but the client."""

    alias: str
    """Its name in Keycloak's addresses."""
    provider_id: str
    """Keycloak's type for it, such as `oidc`."""
    authorization_url: pulumi.Input[str]
    """Its authorization endpoint."""
    token_url: pulumi.Input[str]
    """Its token endpoint."""
    user_info_url: pulumi.Input[str] | None = None
    """Its userinfo endpoint."""
    scopes: str
    """The scopes to ask for, with spaces between them."""
    client_id: pulumi.Input[str]
    """The ID of the platform's client there."""
    client_secret: pulumi.Input[str]
    """The secret of that client."""

    @classmethod
    def github(cls, client_id: pulumi.Input[str], client_secret: pulumi.Input[str]) -> Self:
        return cls(
            alias="github",
            provider_id="github",
            authorization_url="https://github.com/login/oauth/authorize",
            token_url="https://github.com/login/oauth/access_token",
            scopes="user:email",
            client_id=client_id,
            client_secret=client_secret,
        )

    @classmethod
    def auth0(
        cls, subdomain: str, client_id: pulumi.Input[str], client_secret: pulumi.Input[str]
    ) -> Self:
        tenant = f"https://{subdomain}.auth0.com"
        return cls(
            alias="auth0",
            provider_id="oidc",
            authorization_url=f"{tenant}/authorize",
            token_url=f"{tenant}/oauth/token",
            user_info_url=f"{tenant}/userinfo",
            scopes="openid email profile",
            client_id=client_id,
            client_secret=client_secret,
        )


def declare_sign_in(
    realm: Component,
    realm_id: pulumi.Input[str],
    outside: OutsideSignIn | None,
    asks_password: bool,
) -> None:
    flow = keycloak.authentication.Flow(
        realm.part("link-existing"),
        realm_id=realm_id,
        alias=LINKING_FLOW,
        provider_id="basic-flow",
        opts=realm.child(),
    )
    steps: list[pulumi.Resource] = []
    # The first two find an account by its email address or its name, which anyone can choose.
    finding = ("idp-detect-existing-broker-user", "idp-auto-link")
    for authenticator in (*finding, *([PASSWORD_STEP] if asks_password else [])):
        step = keycloak.authentication.Execution(
            realm.part(authenticator),
            realm_id=realm_id,
            parent_flow_alias=flow.alias,
            authenticator=authenticator,
            requirement="REQUIRED",
            # Keycloak runs them in the order in which they were made, and numbers them itself.
            opts=realm.child(depends_on=steps, ignore_changes=["priority"]),
        )
        steps.append(step)
    if outside is None:
        return
    keycloak.oidc.IdentityProvider(
        realm.part(outside.alias),
        realm=realm_id,
        alias=outside.alias,
        provider_id=outside.provider_id,
        authorization_url=outside.authorization_url,
        token_url=outside.token_url,
        user_info_url=outside.user_info_url,
        default_scopes=outside.scopes,
        client_id=outside.client_id,
        client_secret=outside.client_secret,
        store_token=False,
        sync_mode="IMPORT",
        trust_email=True,
        first_broker_login_flow_alias=flow.alias,
        extra_config={"clientAuthMethod": "client_secret_post"},
        opts=realm.child(data=f"which {outside.alias} login belongs to whom", depends_on=steps),
    )
