"""Makes the deployment's own state store, in a resource group that no stack touches."""

import base64
import hashlib
import json
import uuid

from repot.clouds.azure import calls as azure_calls
from repot.clouds.azure.calls import azure_settings, call, get, group_path, subscription
from repot.clouds.waiting import left_after
from repot.config import Config
from repot.engine.blob_store import ROLE, BlobStore
from repot.errors import RepotError
from repot.model.azure import location_of

_CONTAINER = "state"
_ROLE_ID = "ba92f5b4-2d11-453d-a403-e96b0029c9fe"  # The same in every tenant.
_KEPT_DAYS = 30
ACCESS_SECONDS = 600  # A new role takes up to ten minutes to count.


def state_url(config: Config) -> str:
    return f"azblob://{_CONTAINER}?storage_account={_account(config)}"


def create(config: Config) -> None:
    settings = azure_settings(config)
    placed = {"location": location_of(settings.region), "tags": settings.tags}
    group = group_path(f"{config.deployment_name}-repot-state")
    account = f"{group}/providers/Microsoft.Storage/storageAccounts/{_account(config)}"
    service = f"{account}/blobServices/default"
    container = f"{service}/containers/{_CONTAINER}"
    if get(group) is None:
        call("PUT", group, placed)
    if get(account) is None:
        # First, or a run that died in between could never again ask whether the store exists.
        _grant_access(group)
        private = {"allowBlobPublicAccess": False, "supportsHttpsTrafficOnly": True}
        kind = {"kind": "StorageV2", "sku": {"name": "Standard_GRS"}}
        call(
            "PUT",
            account,
            placed | kind | {"properties": private | {"minimumTlsVersion": "TLS1_2"}},
        )
    _wait_for(account)
    if get(container) is None:  # It comes last. What its owner has changed since then stays.
        kept = {"enabled": True, "days": _KEPT_DAYS}
        history = {"isVersioningEnabled": True, "containerDeleteRetentionPolicy": kept}
        call("PUT", service, {"properties": history})
        call("PUT", container, {"properties": {"publicAccess": "None"}})
    if left := left_after(ACCESS_SECONDS, lambda: _in_the_way(state_url(config))):
        raise RepotError(left[0])


def _account(config: Config) -> str:
    """Unique across Azure, within 24 letters and digits, and the same at every run."""
    digest = hashlib.sha256(f"{subscription()}/{config.deployment_name}".encode())
    return f"repot{digest.hexdigest()[:19]}"


def _grant_access(group: str) -> None:
    """Even a subscription's owner has no access to blobs."""
    claims = azure_calls.token(azure_calls.SCOPE).split(".")[1]
    caller = json.loads(base64.urlsafe_b64decode(claims + "=="))["oid"]
    roles = "providers/Microsoft.Authorization"
    assignment = f"{group}/{roles}/roleAssignments/{uuid.uuid5(uuid.NAMESPACE_URL, group + caller)}"
    role = f"/subscriptions/{subscription()}/{roles}/roleDefinitions/{_ROLE_ID}"
    granted = {"roleDefinitionId": role, "principalId": caller}
    # One who may not grant roles may have been given this one. The wait for access shows it.
    call("PUT", assignment, {"properties": granted}, tolerated=(403, 409))


def _wait_for(account: str) -> None:
    def unready() -> list[str]:
        found = get(account)
        return [] if found and azure_calls.status_of(found) == "Succeeded" else [account]

    if left_after(ACCESS_SECONDS, unready):
        raise RepotError(f"Azure has not finished making {account}. Run this again later.")


def _in_the_way(url: str) -> list[str]:
    try:
        return [] if BlobStore(url).exists() else [f"The new state store {url} does not answer."]
    except RepotError as error:
        return [f"{error}\nAn owner of its resource group can grant {ROLE}."]
