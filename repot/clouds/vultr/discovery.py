"""Finds a deployment's object storage subscription at Vultr, which has no Python SDK."""

import os
from collections.abc import Iterator

import httpx

from repot.clients.discovery import Found, at_most_one
from repot.config import Config
from repot.errors import RepotError
from repot.model.buckets import SUBSCRIPTION, VULTR_KEY_VARIABLE
from repot.model.properties import Properties, secret

API = "https://api.vultr.com/v2"


class Search:
    """Finds an object storage subscription at Vultr."""

    def __init__(self, config: Config, provider: Properties) -> None:
        """Take no settings, since the provider's key is in the environment."""

    def find(self, type_: str, inputs: Properties) -> Found | None:
        return FINDERS[type_](inputs)


def _subscription(inputs: Properties) -> Found | None:
    ours = inputs["label"], inputs["clusterId"]
    alike = [each for each in _subscriptions() if (each["label"], each["cluster_id"]) == ours]
    what = f"the subscription {inputs['label']}"
    live = at_most_one(alike, "id", what)
    if live is None:
        return None
    if live["status"] != "active":
        raise RepotError(f"Vultr is still making {what}. Run this again when it is active.")
    outputs = {
        "s3Hostname": live["s3_hostname"],
        "s3AccessKey": secret(live["s3_access_key"]),
        "s3SecretKey": secret(live["s3_secret_key"]),
    }
    return Found(live["id"], outputs)


def api_key() -> str:
    if key := os.environ.get(VULTR_KEY_VARIABLE, "").strip():
        return key
    raise RepotError(f"`object_storage.type: vultr` needs an API key. Set {VULTR_KEY_VARIABLE}.")


def _subscriptions() -> Iterator[Properties]:
    headers, position = {"Authorization": f"Bearer {api_key()}"}, dict[str, str]()
    while True:
        try:
            answer = httpx.get(
                f"{API}/object-storage", params=position, headers=headers, timeout=30
            )
        except httpx.HTTPError as error:
            raise RepotError(f"Vultr cannot be reached ({type(error).__name__}).") from None
        if not answer.is_success:
            raise RepotError(
                f"Vultr refused to list the subscriptions ({answer.status_code}). Check "
                f"{VULTR_KEY_VARIABLE}, and that it is allowed from this address."
            )
        page = answer.json()
        yield from page["object_storages"]
        if not (cursor := page.get("meta", {}).get("links", {}).get("next")):
            return
        position = {"cursor": cursor}


FINDERS = {SUBSCRIPTION: _subscription}
