"""Asks conda-store which environments a user may run an app in."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from .names import group_names

PAGE_SIZE = 100

_TIMEOUT_SECONDS = 30
# conda-store refuses a whole request for one other character, and reads `*` as any namespace.
_NAMESPACE = re.compile(r"[A-Za-z0-9+_=@$&?^~.-]+")


def api_url(service: str, collection: str) -> str:
    return f"http://{service}/conda-store/api/v1/{collection}/"


def viewer_token(
    service: str, token: str, own: Iterable[str], groups: Iterable[str], admin: bool
) -> str:
    """A token that can only view: the `own` namespaces, the groups', and the common ones."""
    wanted = [*own, *group_names(groups), "default", "filesystem", "global"]
    namespaces = [*filter(_NAMESPACE.fullmatch, wanted), *(["*"] if admin else [])]
    body = {"role_bindings": {f"{namespace}/*": ["viewer"] for namespace in namespaces}}
    return str(_call(api_url(service, "token"), token, body)["data"]["token"])


def count(url: str, token: str) -> int:
    return int(_call(url, token).get("count", 0))


def page_urls(base_url: str, total_records: int, page_size: int) -> list[str]:
    starts = range(0, total_records, page_size)
    return [f"{base_url}?size={page_size}&page={start // page_size + 1}" for start in starts]


def names(urls: Iterable[str], token: str) -> list[str]:
    """The environments on those pages, as conda knows them."""
    found = (each for url in urls for each in _call(url, token)["data"])
    return [f"{each['namespace']['name']}-{each['name']}" for each in found]


def _call(url: str, token: str, body: Mapping[str, Any] | None = None) -> Any:
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    request = Request(url, None if body is None else json.dumps(body).encode(), headers)
    # The service is inside the cluster, whatever proxy the hub has for the outside.
    with build_opener(ProxyHandler({})).open(request, timeout=_TIMEOUT_SECONDS) as response:
        return json.load(response)
