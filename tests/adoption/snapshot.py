"""All that an adoption must leave as it is, read from the live servers."""

import base64
import gzip
import json
import re
from urllib.parse import urlsplit

import boto3

from repot.model.keycloak import PASSWORD_STEP
from tests.adoption.nebari import get, kubectl

# The control plane rewrites these by itself.
RESTLESS = ("componentstatuses", "endpoint", "events", "leases")


def snapshot(nebari, keycloak):
    found = _cluster() | _keycloak(keycloak)
    return (found | _aws(nebari.name)) if nebari.on_aws else found


def changed(before, after):
    """The keys only, since the values are long and many are secret."""
    return sorted(key for key in before | after if before.get(key) != after.get(key))


def assert_only_holes_were_closed(nebari, before, after):
    """Routes, webhooks and the realm's defences have changed, and nothing else."""
    kinds = ("IngressRoute ", "Middleware ", "MutatingWebhook", "ValidatingWebhook")
    # Keycloak 15 makes the second by itself, when a realm's settings are first saved.
    of_realm = (PASSWORD_STEP, "declarative-user-profile")
    differing = [it for it in changed(before, after) if it in before or after[it] not in of_realm]
    (webhook,) = (after[key] for key in differing if key.startswith("MutatingWebhook"))
    path = urlsplit(webhook[0]["clientConfig"]["url"]).path
    rules = str(after[f"IngressRoute {nebari.namespace}/argo-workflows spec"])

    others = [key for key in differing if not key.startswith(kinds) or key.endswith(" uid")]

    assert not others, [
        (key, str(before.get(key))[:600], str(after.get(key))[:600]) for key in others
    ]
    assert re.fullmatch("/argo/[0-9a-f]{32}/mutate", path)
    assert (f"`{path}`" in rules, "`/argo/mutate`" in rules) == (True, False)


def _cluster():
    kinds = kubectl("api-resources", "--verbs=list", "--output=name").split()
    settled = ",".join(kind for kind in kinds if not kind.startswith(RESTLESS))
    found = {}
    for item in get(settled, "--all-namespaces", "--selector=!tfstate")["items"]:
        metadata = item.pop("metadata")
        item.pop("status", None)
        name = f"{item['kind']} {metadata.get('namespace', '')}/{metadata['name']}"
        if item["kind"] == "PersistentVolume":
            del item["spec"]["persistentVolumeReclaimPolicy"]  # A deploy sets Retain on data.
        if (item["kind"], metadata["name"]) == ("Secret", "nebari-config-yaml"):
            del item["data"]
        if item.get("type") == "helm.sh/release.v1" and metadata["labels"]["status"] == "deployed":
            found |= _release(item)
        found[f"{name} uid"] = metadata["uid"]
        found |= {f"{name} {field}": value for field, value in item.items()}
    return found


def _release(secret):
    packed = base64.b64decode(base64.b64decode(secret["data"]["release"]))
    release = json.loads(gzip.decompress(packed))
    name = f"Helm {release['namespace']}/{release['name']}"
    return {f"{name} revision": release["version"], f"{name} values": release.get("config")}


def _keycloak(keycloak):
    found = {}
    for realm in ("master", "nebari"):
        options = "exportClients=true&exportGroupsAndRoles=true"
        export = keycloak.call("POST", f"/{realm}/partial-export?{options}")
        users = keycloak.call("GET", f"/{realm}/users")
        found |= {f"Keycloak {realm} {key}": name for key, name in _identified([export, users])}
        for group in export["groups"]:
            roles = {client: sorted(held) for client, held in group["clientRoles"].items()}
            found[f"Keycloak {realm} roles of {group['name']}"] = roles, sorted(group["realmRoles"])
        for client in export["clients"]:
            if "secret" in client:  # The export masks it.
                secret = keycloak.call("GET", f"/{realm}/clients/{client['id']}/client-secret")
                found[f"Keycloak {realm} secret of {client['clientId']}"] = secret["value"]
    return found


def _identified(value):
    """The ID and name of everything in it that has one."""
    if isinstance(value, dict):
        if identifier := value.get("id") or value.get("internalId"):
            names = (
                "clientId",
                "username",
                "alias",
                "name",
                "realm",
                "authenticator",
                "providerId",
            )
            yield identifier, next((value[key] for key in names if key in value), "")
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _identified(item)


def _aws(cluster):
    efs, eks = boto3.client("efs"), boto3.client("eks")
    found = {"EKS endpoint": eks.describe_cluster(name=cluster)["cluster"]["endpoint"]}
    for name in eks.list_nodegroups(clusterName=cluster)["nodegroups"]:
        group = eks.describe_nodegroup(clusterName=cluster, nodegroupName=name)["nodegroup"]
        found |= {f"Node group {name} {field}": value for field, value in group.items()}
    for system in efs.describe_file_systems()["FileSystems"]:
        targets = efs.describe_mount_targets(FileSystemId=system["FileSystemId"])["MountTargets"]
        found[f"EFS {system['FileSystemId']}"] = sorted(each["MountTargetId"] for each in targets)
    return found
