"""Joins the rules in `grants` to conda-store's sign-in and database."""

import asyncio
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import requests
from conda_store_server import api
from conda_store_server._internal.server.app import CondaStoreServer
from conda_store_server._internal.server.dependencies import get_conda_store
from conda_store_server.server.auth import GenericOAuthAuthentication
from conda_store_server.server.schema import AuthenticationToken
from starlette.responses import JSONResponse, RedirectResponse

from . import grants
from .directory import TIMEOUT_SECONDS, Directory
from .traits import URL_PREFIX

# Below the prefix. Only Prometheus can reach the metrics, since the route leaves them out.
_OPEN = ("/api/v1", "/api/v1/permission", "/login", "/logout", "/metrics", "/oauth_callback")


def require_sign_in() -> None:
    """Close the rest of the server to strangers, who could otherwise list packages and channels."""
    make_app = CondaStoreServer.init_fastapi_app

    def make_closed_app(server: Any) -> Any:
        async def admit(request: Any, call_next: Any) -> Any:
            path = request.scope["path"].removeprefix(URL_PREFIX).rstrip("/")
            if path in _OPEN or server.authentication.authenticate_request(request):
                return await call_next(request)
            if path.startswith("/api/"):
                return JSONResponse({"status": "error", "message": "Sign in first."}, 401)
            back = urlencode({"next": request.scope["path"]})
            return RedirectResponse(f"{URL_PREFIX}/login/?{back}")

        app = make_app(server)
        app.middleware("http")(admit)
        return app

    CondaStoreServer.init_fastapi_app = make_closed_app


@dataclass(frozen=True)
class Database:
    session: Any

    def has_namespace(self, namespace: str) -> bool:
        return api.get_namespace(self.session, name=namespace) is not None

    def granted_namespaces(self, user: str) -> list[str]:
        return [each.namespace for each in api.get_other_namespace_roles(self.session, user)]

    def grant(self, user: str, namespace: str, role: str) -> None:
        api.create_namespace_role(self.session, namespace, other=user, role=role)

    def revoke(self, user: str, namespace: str) -> None:
        api.delete_namespace_role(self.session, namespace, other=user)


class RealmAuthentication(GenericOAuthAuthentication):  # type: ignore[misc]
    """Signs users in with Keycloak. A subclass gives the two attributes."""

    realm_api_url: str
    default_namespace: str

    async def authenticate(self, request: Any) -> Any:
        account = await asyncio.to_thread(self._account, request)
        if account is None:
            return None
        if not grants.is_namespace_name(account.name):
            self.log.warning("%r is refused, since no namespace can have that name", account.name)
            return None
        clashes = await asyncio.to_thread(self._directory().has_group, account.name)
        roles = grants.standing_roles(
            account, self.default_namespace, self.log, is_named_like_a_group=clashes
        )
        sessions = (await get_conda_store(request)).session_factory
        with sessions() as session:
            for namespace in grants.needed_namespaces(account, roles):
                api.ensure_namespace(session, name=namespace)
        try:
            await self._refresh_grants(sessions, account)
        except Exception:
            self.log.exception("%r signs in with the grants that they had before", account.name)
        bindings = {f"{namespace}/*": held for namespace, held in roles.items()}
        return AuthenticationToken(primary_namespace=account.name, role_bindings=bindings)

    def _account(self, request: Any) -> grants.Account | None:
        token = self._get_oauth_token(request)
        if token is None:
            return None
        answer = requests.get(
            self.user_data_url,
            headers={"Authorization": f"Bearer {token}"},
            verify=self.tls_verify,
            timeout=TIMEOUT_SECONDS,
        )
        answer.raise_for_status()
        return grants.Account.from_claims(answer.json())

    def _directory(self) -> Directory:
        return Directory(
            token_url=self.access_token_url,
            realm_api_url=self.realm_api_url,
            client_id=self.client_id,
            client_secret=self.client_secret,
        )

    async def _refresh_grants(self, sessions: Any, account: grants.Account) -> None:
        client_roles = await asyncio.to_thread(self._directory().client_roles, account.id)
        wanted = grants.scoped_grants(client_roles, self.log)
        # One transaction, so that a failure halfway takes nothing away.
        with sessions() as session:
            grants.replace_grants(Database(session), account.name, wanted, self.log)
            session.commit()
