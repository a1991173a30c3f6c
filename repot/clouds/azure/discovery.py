"""Finds a deployment's resources on Azure. Each one's ID follows from its inputs."""

import re
from typing import Any

from repot.clients.discovery import Found
from repot.clients.wait import wait_until_ready
from repot.clouds.azure.calls import call, cluster_path, get, status_of, subscription
from repot.config import Config
from repot.errors import RepotError
from repot.model.clouds import azure
from repot.model.properties import UNKNOWN, Properties

_UNDER_WAY = ("Creating", "Deleting", "ResolvingDNS")
_PROFILES = ("identityProfile", "oidcIssuerProfile")  # A cluster's exports come from these.
_CLUSTER = "/providers/Microsoft.ContainerService/managedClusters/{resourceName}"
_ASSIGNMENT = "/providers/Microsoft.Authorization/roleAssignments/{roleAssignmentName}"
_ACCOUNT = "/providers/Microsoft.Storage/storageAccounts/{accountName}"
_IDENTITY = "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{resourceName}"
_FEDERATION = "/federatedIdentityCredentials/{federatedIdentityCredentialResourceName}"
# Each type's path within the resource group, or within its own `scope`.
FINDERS = {
    azure.RESOURCE_GROUP: "",
    azure.REGISTRY: "/providers/Microsoft.ContainerRegistry/registries/{registryName}",
    azure.CLUSTER: _CLUSTER,
    azure.POOL: _CLUSTER + "/agentPools/{agentPoolName}",
    azure.CREDENTIALS: _CLUSTER,
    azure.ROLE_ASSIGNMENT: _ASSIGNMENT,
    azure.STORAGE_ACCOUNT: _ACCOUNT,
    azure.BLOB_SERVICE: _ACCOUNT + "/blobServices/default",
    azure.CONTAINER: _ACCOUNT + "/blobServices/default/containers/{containerName}",
    azure.IDENTITY: _IDENTITY,
    azure.FEDERATION: _IDENTITY + _FEDERATION,
}


class Search:
    """Finds resources on Azure."""

    def __init__(self, config: Config, provider: Properties) -> None:
        self._subscription = provider.get("subscriptionId") or subscription()

    def find(self, type_: str, inputs: Properties) -> Found | None:
        if type_ not in FINDERS:
            raise RepotError(f"repot cannot look for a {type_} on Azure.")
        group = f"/subscriptions/{self._subscription}/resourceGroups/{{resourceGroupName}}"
        within = ("{scope}" if type_ == azure.ROLE_ASSIGNMENT else group) + FINDERS[type_]
        if not all(_is_name(inputs.get(key)) for key in re.findall(r"\{(\w+)\}", within)):
            return None  # What it would be in is absent too.
        path = within.format_map(inputs)
        if (live := wait_until_ready(lambda: get(path), status_of, path, _UNDER_WAY)) is None:
            return None
        if type_ == azure.CREDENTIALS:
            return Found(live["id"], call("POST", f"{path}/listClusterUserCredential") or {})
        outputs = {"name": live["name"]}
        if type_ == azure.CLUSTER and "identity" in live:
            outputs["identity"] = live["identity"]
        if type_ == azure.CLUSTER:
            outputs |= {key: value for key, value in live["properties"].items() if key in _PROFILES}
        if type_ == azure.IDENTITY:
            outputs |= {key: live["properties"][key] for key in ("clientId", "principalId")}
        if type_ == azure.REGISTRY:
            outputs["loginServer"] = live["properties"]["loginServer"]
        return Found(live["id"], outputs)


def _is_name(value: object) -> bool:
    return isinstance(value, str) and value != UNKNOWN


def running_values(config: Config) -> dict[str, Any]:
    live = get(cluster_path(config))
    return {"azure.kubernetes_version": live["properties"]["kubernetesVersion"]} if live else {}
