"""Who may start clusters, with which environments, and who may watch them."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

_ADMIN_ROLE = "dask_gateway_admin"
_DEVELOPER_ROLE = "dask_gateway_developer"
_SHARED_NAMESPACE = "global"
_DASK_PACKAGES = ("dask", "distributed", "dask-gateway")


@dataclass(frozen=True)
class Membership:
    admin: bool
    groups: frozenset[str]  # As their namespaces are named: /physics/data is physics--data.


def hub_user_url(hub_api_url: str, user: str) -> str:
    return f"{hub_api_url}/users/{quote(user, safe='')}"


def membership(hub_user: Mapping[str, Any]) -> Membership | None:
    """What Keycloak told the hub of a user at sign-in, or None if they have no Dask role."""
    claims = (hub_user.get("auth_state") or {}).get("oauth_user") or {}
    roles = claims.get("roles", ())
    if _ADMIN_ROLE not in roles and _DEVELOPER_ROLE not in roles:
        return None
    groups = frozenset(it.removeprefix("/").replace("/", "--") for it in claims.get("groups", ()))
    return Membership(admin=_ADMIN_ROLE in roles, groups=groups)


def dashboard_cluster(uri: str) -> str:
    """Return the name of the cluster in an address such as /gateway/clusters/dev.1a2b/status."""
    return uri.partition("/clusters/")[2].partition("/")[0]


async def dask_environments(
    settings: Mapping[str, Any], fetch: Callable[[str], Awaitable[Any]]
) -> list[tuple[str, str]]:
    """Namespace and name of each environment with Dask in it. `fetch` gives a URL's JSON."""
    service, _, port = settings["conda-store-service-name"].partition(":")
    api = f"http://{service}.{settings['conda-store-namespace']}.svc:{port}/conda-store/api/v1"
    found: list[tuple[str, str]] = []
    page = 1
    while True:
        query = urlencode({"packages": _DASK_PACKAGES, "page": page}, doseq=True)
        listing = await fetch(f"{api}/environment/?{query}")
        found += [(each["namespace"]["name"], each["name"]) for each in listing["data"]]
        if not listing["data"] or len(found) >= listing["count"]:
            return found
        page += 1


def environment_choices(
    settings: Mapping[str, Any],
    environments: Iterable[tuple[str, str]],
    user: str,
    groups: Iterable[str],
) -> list[str]:
    """Those that the user can reach, each as its namespace and the name of its folder."""
    reachable = {user, *groups, _SHARED_NAMESPACE, settings["default-conda-store-namespace"]}
    return [f"{space}/{space}-{name}" for space, name in environments if space in reachable]
