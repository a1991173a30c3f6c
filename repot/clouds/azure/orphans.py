"""What an AKS cluster makes by itself. It is in the nodes' resource group, and goes with that."""

from repot.clouds.azure.calls import (
    azure_settings,
    cluster_path,
    get,
    group_path,
    listed,
    status_of,
)
from repot.config import Config
from repot.errors import RefusedError
from repot.guard.plan import Kept
from repot.model.clouds.azure import CLUSTER, node_resource_group
from repot.model.properties import Properties, reveal
from repot.state.stack_state import StackState

_CLAIM_TAG = "kubernetes.io-created-for-pvc"


def cluster_exists(config: Config, state: StackState) -> bool:
    stored = next(iter(_clusters(state)), None)
    # By its ID, since an edited config may name another resource group.
    found = get(stored["id"] if stored else cluster_path(config))
    if found is None or status_of(found) == "Deleting":
        return False
    was, now = stored and stored.get("resourceUID"), found["properties"].get("resourceUID")
    if was and was != now:
        raise RefusedError(
            f"The AKS cluster {found['name']} is not this deployment's, whose UID was {was}. "
            "Another has been made under its name, and destroying would delete that one."
        )
    return True


def load_balancers(config: Config, state: StackState) -> list[Kept]:
    """Return nothing, since none can outlive the cluster.

    `networks` lists the one that there is.
    """
    return []


def delete_load_balancers(config: Config, state: StackState) -> None:
    """Do nothing, since AKS deletes its load balancer with the cluster and needs it until then."""


def disks(config: Config) -> list[Kept]:
    group = group_path(node_resource_group(azure_settings(config).resource_group(config)))
    found = []
    for each in listed(f"{group}/providers/Microsoft.Compute/disks"):
        tags = each.get("tags") or {}
        if name := tags.get(f"{_CLAIM_TAG}-name"):
            holds = f"the data of the claim {tags.get(f'{_CLAIM_TAG}-namespace')}/{name}"
            # A listing has the group in capitals, unlike the volume's handle.
            handle = f"{group}/providers/Microsoft.Compute/disks/{each['name']}"
            found.append(Kept("disk", name, handle, holds))
    return found


def networks(state: StackState) -> list[Kept]:
    holds = "the cluster's load balancer, addresses and disks, which are deleted with it"
    groups = (each["nodeResourceGroup"] for each in _clusters(state))
    return [Kept("resource group", name, name, holds) for name in groups]


def _clusters(state: StackState) -> list[Properties]:
    return [
        {**reveal(each["inputs"]), **reveal(each.get("outputs", {})), "id": each["id"]}
        for each in state.managed.values()
        if each["type"] == CLUSTER
    ]
