"""Adds, lists and exports Keycloak's users and groups."""

import os
import re
import ssl
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from repot.clients.keycloak import AdminApi, path_of
from repot.clients.tls import ssl_context
from repot.config import Config
from repot.config.lock import read_lock
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.config.trust import is_verified
from repot.deployment.deployment import Deployment
from repot.deployment.load import load
from repot.deployment.open import open_deployed
from repot.errors import RefusedError, RepotError
from repot.model.keycloak import BASE_PATH, BOT_USER, REALM, ROOT_USER

DEFAULT_GROUP = "developer"
_LONGEST_LABEL = 63  # A user's pod has their name in a label.
_REQUEST = re.compile(r"\s*(GET|POST|PUT|DELETE)\s+/*(\S*)\s*", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class User:
    """A user in the platform's realm."""

    username: str
    email: str | None
    groups: list[str]


@dataclass(frozen=True, kw_only=True)
class Group:
    """A group in the platform's realm."""

    name: str
    roles: list[str]  # Those of clients that it holds directly.


def add_user(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    username: str,
    password: str | None = None,
    groups: Collection[str] = (),
    email: str | None = None,
    temporary: bool = True,
) -> User:
    """Add a user, who must replace a `temporary` password at their first sign-in.

    `groups` are names, or paths such as `science/lab`. An existing user is left as it is.
    """
    loaded = load(config)
    api = _admin_api(config, loaded)
    realm = _realm(api)
    _require_usable_name(api, realm, username)
    named = [groups] if isinstance(groups, str) else groups or [DEFAULT_GROUP]
    paths = [each.strip("/") for each in named]
    # Keycloak 15 makes the user all the same, and leaves the group out.
    for path in paths:
        if not (path and api.get(realm, "group-by-path", *path.split("/"))):
            known = ", ".join(each["name"] for each in api.every(realm, "groups"))
            raise RepotError(f"There is no group {path!r}. The realm has: {known}.")
    account: dict[str, Any] = {
        "username": username,
        "email": email or _made_up_email(username, loaded),
        "enabled": True,
        "groups": [f"/{path}" for path in paths],
    }
    if password:
        account["credentials"] = [{"type": "password", "value": password, "temporary": temporary}]
    made = _accepted(api.call("POST", path_of(realm, "users"), json=account), f"add {username!r}")
    return _user(api, realm, api.get(realm, "users", made.headers["Location"].rpartition("/")[2]))


def list_users(config: ConfigPath = DEFAULT_CONFIG) -> list[User]:
    """Return every user of the realm."""
    api = _admin_api(config, load(config))
    realm = _realm(api)
    return [_user(api, realm, each) for each in api.every(realm, "users")]


def list_groups(config: ConfigPath = DEFAULT_CONFIG) -> list[Group]:
    """Return the realm's top-level groups."""
    api = _admin_api(config, load(config))
    realm = _realm(api)
    whole = (api.get(realm, "groups", each["id"]) for each in api.every(realm, "groups"))
    return [
        Group(
            name=each["name"],
            roles=sorted(role for held in each.get("clientRoles", {}).values() for role in held),
        )
        for each in whole
    ]


def export_users(config: ConfigPath = DEFAULT_CONFIG, *, realm: str = REALM) -> list[Any]:
    """Return every user, as Keycloak describes them. It holds no password, and so is no backup."""
    api = _admin_api(config, load(config))
    return list(api.every(_realm(api, realm), "users"))


def keycloak_request(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    request: str,
    body: Any = None,
    delete_data: bool = False,
) -> Any:
    """Send a request such as `GET /nebari/users` to the admin API, and return its JSON, if any."""
    if not (parts := _REQUEST.fullmatch(request)):
        raise RepotError('A request is a method and a path, such as "GET /nebari/users".')
    method, path = parts[1].upper(), parts[2]
    if method == "DELETE" and not delete_data:
        raise RefusedError("What Keycloak deletes is gone. If you mean it, add --delete-data.")
    api = _admin_api(config, load(config))
    answer = _accepted(api.call(method, path, json=body), f"{method} /{path}")
    return answer.json() if "json" in answer.headers.get("Content-Type", "") else None


def reset_root_password(config: ConfigPath = DEFAULT_CONFIG) -> None:
    """Give Keycloak's root the password of the first deploy again, by repot's own account."""
    deployment = open_deployed(config)
    if not as_bot(deployment).set_password(
        ROOT_USER, deployment.output("identity", "root_password")
    ):
        raise RepotError(f"The master realm has no user {ROOT_USER}. It was renamed or deleted.")


def _admin_api(path: ConfigPath, config: Config) -> AdminApi:
    """Sign in to Keycloak.

    It tries Nebari's variables, then repot's own account, and then the config's root.
    """
    url = os.environ.get("KEYCLOAK_SERVER_URL") or (
        config.domain and f"https://{config.domain}{BASE_PATH}"
    )
    password = os.environ.get("KEYCLOAK_ADMIN_PASSWORD")
    if not password:
        try:
            return as_bot(open_deployed(path))
        except RepotError:  # A script that only adds users may have no key to the state.
            first = config.security.keycloak.initial_root_password
            if not (first and url):
                raise
            password = first.get_secret_value()
    url = url or open_deployed(path).output("identity", "url") + BASE_PATH
    username = os.environ.get("KEYCLOAK_ADMIN_USERNAME") or ROOT_USER
    return AdminApi(url, username, password, _trust(path, config))


def _trust(path: ConfigPath, config: Config) -> ssl.SSLContext:
    """Return the deployment's own context. Without state, the config says whom to trust."""
    with suppress(RepotError):
        return open_deployed(path).ssl_context()
    lock = read_lock(Path(path))
    is_hardened = lock is None or lock.is_hardened
    return ssl_context(config, is_verified(config, is_hardened, has_generated=is_hardened))


def as_bot(deployment: Deployment, password: str | None = None) -> AdminApi:
    """Return the admin API as repot's own account, by default with its password from state."""
    url = os.environ.get("KEYCLOAK_SERVER_URL") or deployment.output("identity", "url") + BASE_PATH
    password = password or deployment.output("identity", "bot_password")
    return AdminApi(url, BOT_USER, password, deployment.ssl_context())


def _realm(api: AdminApi, given: str | None = None) -> str:
    realm = given or os.environ.get("KEYCLOAK_REALM") or REALM
    if api.get(realm) is None:
        raise RepotError(f"Keycloak has no realm {realm!r}.")
    return realm


def _require_usable_name(api: AdminApi, realm: str, username: str) -> None:
    name = username.lower()
    if len(re.sub(rb"[^a-z0-9]", b"-00", name.encode())) > _LONGEST_LABEL:
        raise RepotError(
            f"No server could start for {username!r}. A name may have {_LONGEST_LABEL} characters, "
            "and each that is not a letter or a digit counts as three or more."
        )
    if name and "/" not in name and api.get(realm, "group-by-path", *name.split("--")):
        raise RepotError(
            f"A group is named {username!r}, and the two would share their environments. "
            "Choose another name."
        )


def _made_up_email(username: str, config: Config) -> str:
    """Return an email address for a new user, since Grafana lets nobody in who has none."""
    return username if "@" in username else f"{username}@{config.domain or 'example.com'}"


def _user(api: AdminApi, realm: str, account: Any) -> User:
    groups = sorted(each["name"] for each in api.every(realm, "users", account["id"], "groups"))
    return User(username=account["username"], email=account.get("email"), groups=groups)


def _accepted(response: httpx.Response, intent: str) -> httpx.Response:
    if response.is_success:
        return response
    reason = response.text[:200] or response.reason_phrase
    raise RepotError(f"Keycloak would not {intent} ({response.status_code}): {reason}")
