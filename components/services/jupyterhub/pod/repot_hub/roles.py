"""Turns Keycloak's roles into the hub's."""

from __future__ import annotations

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

Role = dict[str, Any]

_PAGE_SIZE = 100
# The hub does not start, and refuses a sign-in, if it is handed a role of any other name.
_ROLE_NAME = re.compile(r"[a-z][a-z0-9_~.-]{1,253}[a-z0-9]")
_BUILT_IN_ROLES = ("admin", "server", "token", "user")

log = logging.getLogger("JupyterHub.roles")


@dataclass(frozen=True)
class Directory:
    """The roles in the realm, read through Keycloak's admin API."""

    get: Callable[[str], Awaitable[Any]]  # Takes a path within the realm.
    client_uuid: str
    checked_scopes: Callable[[list[str]], list[str]]  # Gives none if one is invalid.

    async def all_roles(self) -> list[Role]:
        """Every role of the realm and of the hub's client, with who holds it."""
        client = f"clients/{self.client_uuid}/roles"
        found = {}
        for path in ("roles", client):
            listed = await self.get(path)
            detailed = await self._with_attributes(listed) if path == client else listed
            for role in self.for_hub(detailed):
                users, groups = await asyncio.gather(
                    self._holders(path, role, "users"), self._holders(path, role, "groups")
                )
                role["users"] = [user["username"] for user in users]
                role["groups"] = [group["path"] for group in groups]
                found[role["name"]] = role
        return list(found.values())

    async def client_roles_of(self, user_id: str) -> list[Role]:
        """Those that come from groups and from composite roles too."""
        user = quote(user_id, safe="")
        path = f"users/{user}/role-mappings/clients/{self.client_uuid}/composite"
        return await self._with_attributes(await self.get(path))

    async def groups_with_folders(self, roles: Iterable[Role], groups: Iterable[str]) -> list[str]:
        """Those of a user's groups that themselves hold a role which grants a shared folder."""
        path = f"clients/{self.client_uuid}/roles"
        holders: set[str] = set()
        for role in roles:
            if "write:shared-mount" in scopes_for("shared-directory", role):
                holders.update(group["path"] for group in await self._holders(path, role, "groups"))
        return sorted(holders.intersection(groups))

    def for_hub(self, roles: Iterable[Role]) -> list[Role]:
        """The roles that the hub can take, in its form. Of two with one name, the first."""
        taken: dict[str, Role] = {}
        for role in roles:
            name, wanted = role["name"], scopes_for("jupyterhub", role)
            scopes = self.checked_scopes(wanted) if wanted else []
            # A namesake without scopes would strip a built-in role of its own.
            reserved = name == "admin" or (name in _BUILT_IN_ROLES and not scopes)
            if reserved or not _ROLE_NAME.fullmatch(name):
                log.warning("The hub cannot have a role named %r from Keycloak", name)
                continue
            description = role.get("description")
            taken.setdefault(name, {"name": name, "description": description, "scopes": scopes})
        return list(taken.values())

    async def _with_attributes(self, roles: Iterable[Role]) -> list[Role]:
        return list(await asyncio.gather(*(self.get(f"roles-by-id/{r['id']}") for r in roles)))

    async def _holders(self, path: str, role: Role, kind: str) -> list[Any]:
        listing = f"{path}/{quote(role['name'], safe='')}/{kind}"
        found: list[Any] = []
        while True:
            page = await self.get(f"{listing}?first={len(found)}&max={_PAGE_SIZE}")
            found += page
            if len(page) < _PAGE_SIZE:
                return found


async def client_uuid(get: Callable[[str], Awaitable[Any]], client_id: str) -> str:
    for client in await get(f"clients?{urlencode({'clientId': client_id})}"):
        if client["clientId"] == client_id:
            return str(client["id"])
    raise LookupError(f"Keycloak shows no client {client_id}. Its account needs view-clients.")


def scopes_for(component: str, role: Role) -> list[str]:
    attributes = role.get("attributes") or {}
    if attributes.get("component") != [component]:
        return []
    listed = ",".join(attributes.get("scopes") or []).split(",")
    return [scope.strip() for scope in listed if scope.strip()]


def claimed_roles(claims: Mapping[str, Any], key: str | Callable[[Any], Any]) -> list[Role]:
    """The roles that a token names, by a dotted path or a function. They carry no scopes."""
    found: Any = claims
    if callable(key):
        found = key(claims)
    else:
        for part in key.split("."):
            found = found.get(part) if isinstance(found, Mapping) else None
    return [{"name": name} for name in sorted([found] if isinstance(found, str) else found or [])]
