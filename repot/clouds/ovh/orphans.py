"""The load balancers and volumes that an OVHcloud cluster makes."""

import re

from repot.clouds.by_id import is_ours_among, stored_ids
from repot.clouds.ovh.calls import Project, ovh_settings, short_name
from repot.config import Config
from repot.guard.plan import Kept
from repot.model.clouds.ovh import CLUSTER
from repot.model.properties import reveal
from repot.state.stack_state import StackState

_VOLUME = re.compile(r"ovh-managed-kubernetes-(\w+)-pvc-")


def cluster_exists(config: Config, state: StackState) -> bool:
    region = ovh_settings(config).region
    live = [each for each in Project(config).clusters() if each["region"] == region]
    return is_ours_among(live, config.deployment_name, stored_ids(state, CLUSTER))


def load_balancers(config: Config, state: StackState) -> list[Kept]:
    stored = (each for each in state.managed.values() if each["type"] == CLUSTER)
    names = (short_name(reveal(each.get("outputs") or {})) for each in stored)
    ours = tuple(f"kube_service_{name}_" for name in names if name)
    found = Project(config).call("GET", _balancers(config), missing_ok=True) if ours else None
    serves = "nothing; it serves a Service of the cluster"
    return [
        Kept("load balancer", each["name"], each["id"], serves)
        for each in found or ()
        if each["name"].startswith(ours)
    ]


def delete_load_balancers(config: Config, state: StackState) -> None:
    project = Project(config)
    for each in load_balancers(config, state):
        path = f"{_balancers(config)}/{each.id}"
        live = project.call("GET", path, missing_ok=True)
        # One that is being changed or deleted refuses every call.
        if live and live["provisioningStatus"].lower() in ("active", "error"):
            project.call("DELETE", path, missing_ok=True)


def disks(config: Config) -> list[Kept]:
    """List the volumes that may be this cluster's.

    A volume has only its cluster's short name, so those of any deleted cluster may be ours.
    """
    project = Project(config)
    names = {short_name(each): each["name"] for each in project.clusters()}
    found = []
    for each in project.call("GET", f"/region/{ovh_settings(config).region}/volume"):
        made = _VOLUME.match(each.get("name") or "")
        if made and names.get(made[1]) in (None, config.deployment_name):
            whose = "the cluster" if made[1] in names else "the deleted cluster"
            holds = f"the data of a claim in {whose} {made[1]}"
            found.append(Kept("disk", each["name"], each["id"], holds))
    return found


def networks(state: StackState) -> list[Kept]:
    """Return nothing, since a private network is the operator's own."""
    return []


def _balancers(config: Config) -> str:
    return f"/region/{ovh_settings(config).region}/loadbalancing/loadbalancer"
