"""The forwarding rules and persistent disks that a GKE cluster makes."""

import json
import re

from repot.clouds.gcp.calls import COMPUTE, Api, gcp_settings
from repot.config import Config
from repot.errors import RefusedError
from repot.guard.plan import Kept
from repot.model.clouds.gcp import CLUSTER
from repot.model.properties import Properties, reveal
from repot.state.stack_state import StackState

_CLAIM = "kubernetes.io/created-for/pvc"


def cluster_exists(config: Config, state: StackState) -> bool:
    found = Api(config).cluster()
    if found is None or found["status"] == "STOPPING":
        return False
    for stored in state.managed.values():
        was = stored["type"] == CLUSTER and _authority(reveal(stored.get("outputs", {})))
        if was and was != _authority(found):
            raise RefusedError(
                f"The GKE cluster {found['name']} has another certificate authority than this "
                "deployment's. If another has been made under its name, destroying would delete "
                "that one. If its credentials were rotated, deploy once first."
            )
    return True


def load_balancers(config: Config, state: StackState) -> list[Kept]:
    """List the cluster's forwarding rules, which are all that is billed for a load balancer."""
    api = Api(config)
    # Only a balancer's firewall rule, by the nodes' tag, says whose it is.
    tag = re.compile(rf"gke-{re.escape(config.deployment_name)}-[0-9a-f]{{8}}-node")
    ours = {
        each["name"].removeprefix("k8s-fw-")
        for each in api.items(f"{api.project}/global/firewalls")
        if each["name"].startswith("k8s") and any(map(tag.fullmatch, each.get("targetTags", ())))
    }
    rules, serves = f"{api.region}/forwardingRules", "nothing; it serves a Service of the cluster"
    return [
        Kept("load balancer", each["name"], f"{rules}/{each['name']}", serves)
        for each in api.items(rules)
        if each["name"] in ours
    ]


def delete_load_balancers(config: Config, state: StackState) -> None:
    api = Api(config)
    for each in load_balancers(config, state):
        api.find(f"{COMPUTE}/{each.id}", method="DELETE")


def disks(config: Config) -> list[Kept]:
    api = Api(config)
    ours = {
        "goog-k8s-cluster-name": config.deployment_name,
        "goog-k8s-cluster-location": gcp_settings(config).region,
    }
    pages = api.pages(f"{COMPUTE}/{api.project}/aggregated/disks")
    zones = (zone for page in pages for zone in page.get("items", {}).values())
    return [
        _disk(each)
        for zone in zones
        for each in zone.get("disks", ())
        if ours.items() <= each.get("labels", {}).items() and each.get("status") != "DELETING"
    ]


def networks(state: StackState) -> list[Kept]:
    """Return nothing, since the stack makes no network."""
    return []


def _authority(cluster: Properties) -> str | None:
    found: str | None = (cluster.get("masterAuth") or {}).get("clusterCaCertificate")
    return found


def _disk(disk: Properties) -> Kept:
    handle = disk["selfLink"][disk["selfLink"].index("projects/") :]
    try:
        notes = json.loads(disk["description"])
        namespace, claim = notes[f"{_CLAIM}/namespace"], notes[f"{_CLAIM}/name"]
    except (LookupError, TypeError, ValueError):
        return Kept("disk", disk["name"], handle, "the data of a claim")
    return Kept("disk", claim, handle, f"the data of the claim {namespace}/{claim}")
