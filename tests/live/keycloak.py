"""Keycloak's admin API, as an administrator at the console would use it."""

import os

import httpx


class Keycloak:
    def __init__(self, user, password, domain=None, realm="master", client="admin-cli"):
        self.base = f"https://{domain or os.environ['SANDBOX_DOMAIN']}/auth"
        self._token_path = f"/realms/{realm}/protocol/openid-connect/token"
        self._http = httpx.Client(base_url=self.base, verify=False, timeout=60)
        self._form = {
            "grant_type": "password",
            "client_id": client,
            "username": user,
            "password": password,
        }

    def sign_in(self):
        return self._http.post(self._token_path, data=self._form)

    def call(self, method, path, body=None):
        # A token lasts a minute, which is less than a deploy.
        token = self.sign_in().raise_for_status().json()["access_token"]
        headers = {"Authorization": f"Bearer {token}"}
        response = self._http.request(method, f"/admin/realms{path}", json=body, headers=headers)
        return response.raise_for_status().json() if response.content or response.is_error else None

    def group_id(self, name):
        return next(
            each["id"] for each in self.call("GET", "/nebari/groups") if each["name"] == name
        )

    def major_version(self):
        return int(self.call("GET", "/../serverinfo")["systemInfo"]["version"].partition(".")[0])
