"""Finds a deployment's resources on DigitalOcean."""

from typing import Any

from repot.clients.discovery import Found, at_most_one
from repot.clients.wait import wait_until_ready
from repot.clouds.do.calls import calling, cluster_named, clusters, part
from repot.config import Config
from repot.errors import RepotError
from repot.model.clouds.digital_ocean import CLUSTER, INLINE_TAG, NODE_POOL, VERSION_KEY
from repot.model.properties import Properties


class Search:
    """Finds resources on DigitalOcean."""

    def __init__(self, config: Config, provider: Properties) -> None:
        """Take no settings. The token is in the environment, and names are unique in a team."""

    def find(self, type_: str, inputs: Properties) -> Found | None:
        if type_ not in FINDERS:
            raise RepotError(f"repot cannot look for a {type_}.")
        return FINDERS[type_](inputs)


def _cluster(ours: Properties) -> Found | None:
    name, group = ours["name"], ours["nodePool"]["name"]
    live = wait_until_ready(
        lambda: cluster_named(name),
        lambda each: each["status"]["state"],
        f"the cluster {name}",
        under_way=["provisioning"],
        failed=["error"],
    )
    if live is None:
        return None
    if live["region"] != ours["region"]:
        raise RepotError(f"The cluster {name} is in {live['region']}, and not in {ours['region']}.")
    inline = [each["name"] for each in live["node_pools"] if _is_inline(each)]
    if inline != [group]:
        raise RepotError(
            f"In the cluster {name}, the tag {INLINE_TAG} is on {', '.join(inline) or 'no pool'}, "
            f"and not on {group} alone. If Nebari made it, restore the lock file of its import."
        )
    with calling() as api:
        authority = part(api.kubernetes.get_credentials(live["id"]), "certificate_authority_data")
    # With no expiry date among these, a refresh fetches the rest.
    access = [{"clusterCaCertificate": authority}]
    outputs = {"endpoint": live["endpoint"], "kubeConfigs": access, "vpcUuid": live["vpc_uuid"]}
    return Found(live["id"], outputs)


def _pool(ours: Properties) -> Found | None:
    pools = []
    for cluster in (it for it in clusters() if it["id"] == ours["clusterId"]):
        named = (pool for pool in cluster["node_pools"] if pool["name"] == ours["name"])
        pools += [pool for pool in named if not _is_inline(pool)]
    live = at_most_one(pools, "id", f"the node pool {ours['name']}")
    return Found(live["id"]) if live else None


def _is_inline(pool: Properties) -> bool:
    return INLINE_TAG in (pool.get("tags") or ())


FINDERS = {CLUSTER: _cluster, NODE_POOL: _pool}


def running_values(config: Config) -> dict[str, Any]:
    live = cluster_named(config.deployment_name)
    return {VERSION_KEY: live["version"]} if live else {}
