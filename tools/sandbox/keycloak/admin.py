"""The calls that the sandbox makes on Keycloak's administration API."""

from collections.abc import Mapping
from typing import Any

import httpx

from tools.sandbox.settings import Port

ORIGIN = f"http://127.0.0.1:{Port.KEYCLOAK_HTTP}"
# The sandbox's own administrator is a client's service account, which user listings leave out.
CLIENT = "sandbox"
CLIENT_LOGIN = {"grant_type": "client_credentials", "client_id": CLIENT, "client_secret": CLIENT}

_http = httpx.Client(timeout=120, trust_env=False, verify=False)


class Admin:
    def __init__(
        self, login: Mapping[str, str] = CLIENT_LOGIN, port: int = Port.KEYCLOAK_HTTP
    ) -> None:
        self._login, self._base = login, f"http://127.0.0.1:{port}/auth"

    def token(self) -> str:
        response = _http.post(
            f"{self._base}/realms/master/protocol/openid-connect/token", data=self._login
        )
        return str(response.raise_for_status().json()["access_token"])

    def call(self, method: str, path: str, body: object = None) -> Any:
        # A token lasts a minute, and names the realms that existed when it was issued.
        headers = {"Authorization": f"Bearer {self.token()}"}
        response = _http.request(
            method, f"{self._base}/admin/realms{path}", json=body, headers=headers
        )
        return response.json() if response.raise_for_status().content else None

    def users(self) -> dict[str, str]:
        """The master realm's users: IDs by name."""
        return {user["username"]: user["id"] for user in self.call("GET", "/master/users?max=-1")}

    def add_administrator(self, name: str, password: str) -> None:
        if name not in self.users():
            credentials = [{"type": "password", "value": password, "temporary": False}]
            user = {"username": name, "enabled": True, "credentials": credentials}
            self.call("POST", "/master/users", user)
        self.grant_admin(self.users()[name])

    def grant_admin(self, user_id: str) -> None:
        role = self.call("GET", "/master/roles/admin")
        self.call("POST", f"/master/users/{user_id}/role-mappings/realm", [role])

    def empty(self) -> None:
        """Remove what a deployment adds: realms, and the master realm's users and groups."""
        for realm in self.call("GET", ""):
            if realm["realm"] != "master":
                self.call("DELETE", f"/{realm['realm']}")
        for user_id in self.users().values():
            self.call("DELETE", f"/master/users/{user_id}")
        for group in self.call("GET", "/master/groups"):
            self.call("DELETE", f"/master/groups/{group['id']}")
