"""Finds the administrators' roles that were granted by hand to a group which repot manages.

A deploy leaves every hand-made grant in place, so no plan shows these.
"""

from collections.abc import Iterator

from repot.clouds.keycloak import AdminApi
from repot.model.keycloak import REALM
from repot.model.properties import Properties, reveal
from repot.operations.accounts import as_bot
from repot.operations.deployment.opening import Deployment

_GROUP, _GRANTS = "keycloak:index/group:Group", "keycloak:index/groupRoles:GroupRoles"


def admin_grants(deployment: Deployment) -> dict[str, list[str]]:
    """Return the names of such roles, by the group's URN."""
    stored = deployment.backend.states["services"].managed
    groups = {urn: each["id"] for urn, each in stored.items() if each["type"] == _GROUP}
    grants = [reveal(each["inputs"]) for each in stored.values() if each["type"] == _GRANTS]
    if not groups:
        return {}
    api, found = as_bot(deployment), {}
    for urn, group in groups.items():
        declared = {role for each in grants if each["groupId"] == group for role in each["roleIds"]}
        extra = [each for each in _granted(api, group) if each["id"] not in declared]
        if names := sorted(each["name"] for each in extra if _administers(api, each, set())):
            found[urn] = names
    return found


def _granted(api: AdminApi, group: str) -> Iterator[Properties]:
    mapped = api.get(REALM, "groups", group, "role-mappings") or {}
    yield from mapped.get("realmMappings") or ()
    for client in (mapped.get("clientMappings") or {}).values():
        yield from client["mappings"]


def _administers(api: AdminApi, role: Properties, seen: set[str]) -> bool:
    """Return whether the role, or one that it contains, is an administrator's."""
    name = role["name"].lower()
    if "admin" in name or name == "impersonation" or name.startswith("manage-"):
        return not name.startswith("manage-account")  # That is a user's own account.
    seen.add(role["id"])
    parts = api.get(REALM, "roles-by-id", role["id"], "composites") if role["composite"] else ()
    return any(_administers(api, each, seen) for each in parts or () if each["id"] not in seen)
