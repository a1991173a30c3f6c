"""Nebari's container of states, and the leases that lock them. Nothing here writes."""

import base64
from contextlib import suppress
from typing import Any

from azure.core.exceptions import AzureError
from azure.storage.blob import BlobProperties, ContainerClient

from repot.clouds.azure import calls as azure_calls
from repot.clouds.azure.calls import azure_settings, call, group_path, listed
from repot.config import Config
from repot.errors import RepotError
from repot.model.clouds.azure import cluster_name, project_on_azure
from repot.model.properties import Properties
from repot.state.blob_store import cause_of
from repot.tfstate.store import StateLock, Store, StoredState


def read_container(config: Config) -> Store:
    name, account = cluster_name(config.project_name, config.namespace), _account(config)
    endpoint = account["properties"]["primaryEndpoints"]["blob"].rstrip("/")
    container, prefix = f"{name}-state", f"terraform/{name}/"

    def place_of(stage: str) -> str:
        return f"{endpoint}/{container}/{prefix}{stage}"

    states, locks = [], []
    try:
        with ContainerClient(endpoint, container, _credential(account), retry_total=2) as client:
            for blob in client.list_blobs(prefix, include=["metadata"]):
                stage = blob.name.removeprefix(prefix)
                if blob.lease.status == "locked":
                    locks.append(StateLock(place_of(stage), _lock_note(blob)))
                if blob.size:  # A stage's first lock leaves an empty blob.
                    content = client.download_blob(blob.name).readall()
                    states.append(StoredState(stage, place_of(stage), content))
    except AzureError as error:
        raise RepotError(
            f"Nebari's states in {endpoint}/{container} cannot be read: {cause_of(error)} "
            "Check the credentials' access to it, or name a folder of states with --from."
        ) from None
    return Store(states=states, locks=locks, place_of=place_of)


def _account(config: Config) -> Properties:
    """Find Nebari's storage account.

    Its name ends in a random postfix, which the config may have lost.
    """
    settings = azure_settings(config)
    group, postfix = f"{settings.resource_group(config)}-state", settings.storage_account_postfix
    start = project_on_azure(config.project_name) + config.namespace
    start = start.replace("-", "").lower()
    found = {
        each["name"]: each
        for each in listed(f"{group_path(group)}/providers/Microsoft.Storage/storageAccounts")
        if each["name"].startswith(start)
    }
    fitting = [each for name, each in found.items() if postfix in (None, name.removeprefix(start))]
    if len(fitting) == 1:
        return fitting[0]
    if found:
        raise RepotError(
            f"The resource group {group} has {' and '.join(sorted(found))}. Set "
            f"`azure.storage_account_postfix` to what follows {start} in the name of the one "
            "that Nebari last used."
        )
    raise RepotError(
        f"The resource group {group} has no storage account {start}{postfix or '...'}, where "
        "Nebari would keep this config's states. Check the subscription, `project_name`, "
        "`namespace` and `terraform_state.type`, or name a folder of states with --from."
    )


def _credential(account: Properties) -> Any:
    """Return the account's key, as Nebari used.

    Whoever may not list it needs a role on the blobs.
    """
    if account["properties"].get("allowSharedKeyAccess") is False:
        return azure_calls.credential()
    keys = call("POST", f"{account['id']}/listKeys", tolerated=(403,))
    if keys is None:
        return azure_calls.credential()
    return {"account_name": account["name"], "account_key": keys["keys"][0]["value"]}


def _lock_note(blob: BlobProperties) -> bytes:
    for key, text in (blob.metadata or {}).items():
        with suppress(ValueError):
            if key.lower() == "terraformlockid":
                return base64.b64decode(text or "")
    return b""
