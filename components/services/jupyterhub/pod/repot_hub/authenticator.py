"""Sign-in through Keycloak."""

from __future__ import annotations

from functools import partial
from typing import Any
from urllib.parse import urlencode

from jupyterhub import scopes
from oauthenticator.generic import GenericOAuthenticator
from traitlets import Bool, Callable, Unicode, Union

from . import roles
from .profiles import MOUNTABLE_GROUPS


class KeyCloakOAuthenticator(GenericOAuthenticator):  # type: ignore[misc]
    """Takes roles from Keycloak: all of them at start, and a user's at each sign-in."""

    claim_roles_key = Union(
        [Unicode("roles"), Callable()],
        config=True,
        help="The dotted path of the claim that lists a user's roles, or a function of the claims.",
    )
    realm_api_url = Unicode(config=True, help="The address of the realm in Keycloak's admin API.")
    reset_managed_roles_on_startup = Bool(True)

    async def load_managed_roles(self) -> list[roles.Role]:
        found = await (await self._directory()).all_roles()
        for role in found:
            # The hub adds each of these to its database, and stops at a name that it refuses.
            names = map(self.normalize_username, role["users"])
            role["users"] = [name for name in names if self.validate_username(name)]
        return found

    async def authenticate(self, handler: Any, data: Any = None, **more: Any) -> Any:
        return await self._with_roles(await super().authenticate(handler, data, **more))

    async def refresh_user(self, user: Any, handler: Any = None, **more: Any) -> Any:
        return await self._with_roles(await super().refresh_user(user, handler, **more))

    async def _with_roles(self, model: Any) -> Any:
        """Add the user's roles to a sign-in.

        They depend on its groups, which OAuthenticator 17 applies after `update_auth_model`.
        """
        if not isinstance(model, dict) or "auth_state" not in model:
            return model  # It was refused, or a refresh found nothing new.
        state = model["auth_state"]
        claims = state[self.user_auth_state_key]
        directory = await self._directory()
        held = await directory.client_roles_of(claims["sub"])
        groups = claims.get("groups") or []
        state[MOUNTABLE_GROUPS] = await directory.groups_with_folders(held, groups)
        claimed = roles.claimed_roles(claims, self.claim_roles_key)
        granted = {role["name"]: role for role in directory.for_hub([*held, *claimed])}
        # The hub takes away every role that is not listed, its own included.
        if model["admin"]:
            granted["admin"] = {"name": "admin"}
        if await self.check_allowed(model["name"], model):
            granted.setdefault("user", {"name": "user"})
        model["roles"] = list(granted.values())
        return model

    def validate_scopes(self, role_scopes: list[str]) -> list[str]:
        try:
            scopes._check_scopes_exist(role_scopes)  # The hub has no public equivalent.
        except scopes.ScopeNotFound as error:
            self.log.error("A Keycloak role grants nothing until this is fixed: %s", error)
            return []
        return role_scopes

    async def _directory(self) -> roles.Directory:
        get = partial(self._fetch_api, token=await self._get_token())
        return roles.Directory(
            get, await roles.client_uuid(get, self.client_id), self.validate_scopes
        )

    async def _get_token(self) -> str:
        form = {
            "grant_type": "client_credentials",
            "client_id": self.client_id,
            "client_secret": self.client_secret,
        }
        answer = await self.httpfetch(
            self.token_url,
            "signing in to Keycloak as the hub",
            method="POST",
            body=urlencode(form),
            validate_cert=self.validate_server_cert,
        )
        return str(answer["access_token"])

    async def _fetch_api(self, endpoint: str, token: str) -> Any:
        return await self.httpfetch(
            f"{self.realm_api_url}/{endpoint}",
            "reading roles from Keycloak",
            headers={"Authorization": f"Bearer {token}"},
            validate_cert=self.validate_server_cert,
        )
