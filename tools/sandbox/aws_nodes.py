"""Adds nodes to the loopback cluster, so that each emulated EKS node group has its desired size.

The three that it starts with always stay.
"""

import logging
import time
from collections.abc import Iterator

import httpx

from tools.sandbox import aws, node
from tools.sandbox.control_plane import Api, Json
from tools.sandbox.settings import Port

log = logging.getLogger(__name__)

# A group of this type is made without an error, and stays empty.
SOLD_OUT = "m5.metal"
_GROUP_LABEL = "eks.amazonaws.com/nodegroup"
_PAUSE_SECONDS = 2


def follow_groups(api: Api) -> None:
    eks = httpx.Client(
        base_url=f"http://127.0.0.1:{Port.MOTO}",
        headers={"Host": f"eks.{aws.REGION}.amazonaws.com"},
        timeout=120,
        trust_env=False,
    )
    added: set[str] = set()
    while True:
        time.sleep(_PAUSE_SECONDS)
        try:
            wanted = {name: labels for each in _groups(eks) for name, labels in _nodes(each)}
            for name in sorted(wanted.keys() - added):
                node.add_node(api, name, wanted[name])
                added.add(name)
            for name in added - wanted.keys():
                added.discard(name)
                api.call("DELETE", f"/api/v1/nodes/{name}")
        except httpx.HTTPError as error:  # Mostly a group that has just been deleted.
            log.debug("following node groups: %s", error)


def _groups(eks: httpx.Client) -> Iterator[Json]:
    for cluster in eks.get("/clusters").raise_for_status().json()["clusters"]:
        path = f"/clusters/{cluster}/node-groups"
        for name in eks.get(path).raise_for_status().json()["nodegroups"]:
            yield eks.get(f"{path}/{name}").raise_for_status().json()["nodegroup"]


def _nodes(group: Json) -> Iterator[tuple[str, dict[str, str]]]:
    name, first = group["nodegroupName"], list(aws.PLATFORM.nodes.values())
    size = (
        0 if SOLD_OUT in group.get("instanceTypes", ()) else group["scalingConfig"]["desiredSize"]
    )
    for number in range(sum(each[_GROUP_LABEL] == name for each in first), size):
        host = f"{name.lower().replace('_', '-')}-{number}.{aws.REGION}.compute.internal"
        yield host, first[0] | {_GROUP_LABEL: name, "dedicated": name}
