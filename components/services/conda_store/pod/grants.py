"""Who may do what in which namespace."""

import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

ROLES = ("viewer", "developer", "admin")  # Each may do all that those before it may.
SHARED_NAMESPACE = "global"

_EVERY_NAMESPACE = "*"
_SUPERADMIN = "conda_store_superadmin"
_SCOPE = re.compile(rf"({'|'.join(ROLES)})!namespace=([^!]+)")
_NAMESPACE = re.compile(r"[A-Za-z0-9+_@$&?^~.=-]+")  # conda-store's own rule.

Log = logging.Logger


@dataclass(frozen=True)
class Account:
    """A user, as Keycloak's userinfo describes them."""

    id: str
    name: str
    client_roles: frozenset[str]
    groups: tuple[str, ...]  # As their namespaces are named: /physics/data is physics--data.

    @classmethod
    def from_claims(cls, claims: Mapping[str, Any]) -> "Account":
        return cls(
            id=claims["sub"],
            name=claims["preferred_username"],
            client_roles=frozenset(claims.get("roles", ())),
            groups=tuple(
                it.removeprefix("/").replace("/", "--") for it in claims.get("groups", ())
            ),
        )


class Records(Protocol):
    """conda-store's database."""

    def has_namespace(self, namespace: str) -> bool: ...

    def granted_namespaces(self, user: str) -> Iterable[str]: ...

    def grant(self, user: str, namespace: str, role: str) -> None: ...

    def revoke(self, user: str, namespace: str) -> None: ...


def is_namespace_name(name: str) -> bool:
    """Any other name is refused by conda-store or, with a `*` in it, read as a pattern."""
    return _NAMESPACE.fullmatch(name) is not None


def standing_roles(
    account: Account, default_namespace: str, log: Log, *, is_named_like_a_group: bool = False
) -> dict[str, set[str]]:
    """Return the roles that a session carries, by namespace."""
    if _SUPERADMIN in account.client_roles:
        return {_EVERY_NAMESPACE: {"admin"}}
    held = {role for role in ROLES if f"conda_store_{role}" in account.client_roles}
    # A later entry wins, so a user who is named like a shared namespace does not own it.
    own = {} if is_named_like_a_group else {account.name: {"admin"}}
    roles = {**own, default_namespace: {"viewer"}, SHARED_NAMESPACE: held}
    for group in account.groups:
        if is_namespace_name(group):
            roles[group] = held
        else:
            log.warning("The group %r gets no namespace, since none can have that name", group)
    return roles


def needed_namespaces(account: Account, roles: Mapping[str, set[str]]) -> list[str]:
    return sorted({account.name, *roles} - {_EVERY_NAMESPACE})


def scoped_grants(client_roles: Iterable[Mapping[str, Any]], log: Log) -> dict[str, str]:
    """The highest role that Keycloak's roles give in each namespace."""
    grants: dict[str, str] = {}
    for client_role in client_roles:
        for role, namespace in _scopes(client_role, log):
            grants[namespace] = max(role, grants.get(namespace, role), key=ROLES.index)
    return grants


def replace_grants(records: Records, user: str, grants: Mapping[str, str], log: Log) -> None:
    """Keycloak is the only source of grants, so any other goes."""
    for namespace in list(records.granted_namespaces(user)):
        records.revoke(user, namespace)
    for namespace, role in grants.items():
        if namespace.lower() == user.lower():
            continue  # A grant would take the place of the user's own admin role.
        if records.has_namespace(namespace):
            records.grant(user, namespace, role)
        else:
            log.warning("%r is not %s of %r: there is no such namespace", user, role, namespace)


def _scopes(client_role: Mapping[str, Any], log: Log) -> list[tuple[str, str]]:
    """Role and namespace for each scope, or nothing if one of them is malformed."""
    values = (client_role.get("attributes") or {}).get("scopes")
    if not values or not values[0]:
        return []
    scopes = []
    for text in values[0].split(","):
        scope = _SCOPE.fullmatch(text)
        if scope is None:
            log.warning(
                "The role %r grants nothing: its scope %r is not like viewer!namespace=name",
                client_role.get("name"),
                text,
            )
            return []
        scopes.append((scope[1], scope[2]))
    return scopes
