"""What the driver and the program both know of OVHcloud."""

from collections.abc import Mapping
from typing import Any

from repot.errors import RefusedError

CLUSTER = "ovh:CloudProject/kube:Kube"
NODE_POOL = "ovh:CloudProject/kubeNodePool:KubeNodePool"

# Keys that the cluster stack records in its `details`.
NETWORK, NODES_SUBNET, PLAN = "private_network.id", "private_network.nodes_subnet_id", "plan"


def require_same_settings(recorded: Mapping[str, Any] | None, now: Mapping[str, str]) -> None:
    """Refuse a change to a setting that the cluster keeps for life.

    The provider plans an update, which it then ignores or fails on.
    """
    if not recorded or recorded.get(NETWORK) != now.get(NETWORK):
        return  # Another network means another cluster, which is the guard's business.
    for key in (NODES_SUBNET, PLAN):
        if (was := recorded.get(key)) != now.get(key):
            raise RefusedError(
                f"`ovh.{key}` was {was or 'not set'} when the cluster was made, and OVHcloud "
                "cannot change it. Put it back."
            )
