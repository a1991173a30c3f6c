"""Reads users' roles from Keycloak's admin API, as the client's own service account."""

import json
from dataclasses import dataclass, field
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

TIMEOUT_SECONDS = 15


@dataclass(frozen=True, kw_only=True)
class Directory:
    token_url: str
    realm_api_url: str
    client_id: str
    client_secret: str = field(repr=False)

    def client_roles(self, user_id: str) -> list[dict[str, Any]]:
        """Each role of the client that the user holds, directly or not, with its attributes."""
        token = self._token()
        (client,) = self._get(token, "clients", clientId=self.client_id)
        held = self._get(
            token, "users", user_id, "role-mappings", "clients", client["id"], "composite"
        )
        # The listing leaves attributes out.
        return [self._get(token, "roles-by-id", role["id"]) for role in held]

    def has_group(self, namespace: str) -> bool:
        """Return whether this is the namespace of a group."""
        token = self._token()
        for path in {(namespace,), tuple(namespace.split("--"))}:
            try:
                return bool(self._get(token, "group-by-path", *path))
            except HTTPError as error:
                if error.code != 404:
                    raise
        return False

    def _token(self) -> str:
        form = {
            "grant_type": "client_credentials",
            "client_id": self.client_id,
            "client_secret": self.client_secret,
        }
        token: str = _answer(Request(self.token_url, urlencode(form).encode()))["access_token"]
        return token

    def _get(self, token: str, *segments: str, **query: str) -> Any:
        url = "/".join([self.realm_api_url, *(quote(segment, safe="") for segment in segments)])
        if query:
            url += f"?{urlencode(query)}"
        return _answer(Request(url, headers={"Authorization": f"Bearer {token}"}))


def _answer(request: Request) -> Any:
    with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
        return json.load(response)
