"""Calls to DigitalOcean, with failures put in an operator's words."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import pydo
from azure.core.credentials import AzureKeyCredential
from azure.core.exceptions import AzureError, HttpResponseError
from azure.core.pipeline.policies import AzureKeyCredentialPolicy

from repot.clients.discovery import at_most_one
from repot.config import Config
from repot.config.digital_ocean import DigitalOcean
from repot.errors import RepotError
from repot.model.properties import Properties

# In the provider's order. doctl reads only the second.
_TOKENS = ("DIGITALOCEAN_TOKEN", "DIGITALOCEAN_ACCESS_TOKEN")


def do_settings(config: Config) -> DigitalOcean:
    assert config.digital_ocean is not None
    return config.digital_ocean


@contextmanager
def calling() -> Iterator[Any]:
    """Yield a client that signs in as Pulumi's provider does."""
    variable = next((name for name in _TOKENS if os.environ.get(name)), None)
    if variable is None:
        raise RepotError(f"No DigitalOcean token was found. Set {' or '.join(_TOKENS[::-1])}.")
    token = os.environ[variable].strip()
    if not re.fullmatch(r"[!-~]+", token):  # The HTTP library would quote it.
        raise RepotError(f"{variable} has a space or another character that no token has.")
    endpoint = os.environ.get("DIGITALOCEAN_API_URL") or "https://api.digitalocean.com"
    # The SDK's own policy refuses an http:// address, which the provider takes.
    policy = AzureKeyCredentialPolicy(AzureKeyCredential(token), "Authorization", prefix="Bearer")
    try:
        with pydo.Client(
            token, endpoint=endpoint, authentication_policy=policy, retry_total=3
        ) as api:
            yield api
    except HttpResponseError as error:
        if error.status_code == 401:
            raise RepotError(f"DigitalOcean does not accept the token in {variable}.") from None
        scopes = f" The token in {variable} may lack a scope." if error.status_code == 403 else ""
        raise RepotError(
            f"DigitalOcean answered {error.status_code} {error.reason}.{scopes}"
        ) from None
    except AzureError as error:
        raise RepotError(f"{endpoint} cannot be reached ({type(error).__name__}).") from None


def part(answer: Properties | None, key: str) -> Any:
    """Return one part of an answer, or raise.

    The SDK returns the body of a 404 as if it were an answer.
    """
    if not answer or key not in answer:
        raise RepotError(f"DigitalOcean's answer has no `{key}`. Run this again.")
    return answer[key]


def listed(call: Callable[..., Any], key: str, **arguments: str) -> list[Properties]:
    found: list[Properties] = []
    for page in count(1):
        answer = call(per_page=200, page=page, **arguments)
        found += part(answer, key) or ()
        if not ((answer.get("links") or {}).get("pages") or {}).get("next"):
            break
    return found


def clusters() -> list[Properties]:
    with calling() as api:
        found = listed(api.kubernetes.list_clusters, "kubernetes_clusters")
    return [each for each in found if each["status"]["state"] not in ("deleting", "deleted")]


def cluster_named(name: str) -> Properties | None:
    return at_most_one(
        [each for each in clusters() if each["name"] == name], "id", f"the cluster {name}"
    )
