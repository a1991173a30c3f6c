"""The config's node groups as AKS pools, given what was last applied and what runs now."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING

from repot.components.kit.site import Taint
from repot.config.azure import Azure
from repot.config.nodes import NodeGroup
from repot.errors import RepotError
from repot.model.clouds import azure
from repot.model.nodes import NODE_COUNTS_VARIABLE
from repot.stacks.clouds import nodes
from repot.stacks.clouds.live import driver_variable, node_counts
from repot.stacks.upstream import is_planning

if TYPE_CHECKING:
    from repot.components.cluster.azure import AzurePool


def taints(group: NodeGroup) -> list[Taint]:
    """Return a group's taints, with the one that AKS puts on spot nodes."""
    spot = [Taint(azure.SPOT_LABEL, "spot", "NoSchedule")] if group.spot else []
    return list(dict.fromkeys(nodes.taints(group) + spot))


def default_pool(settings: Azure, name: str) -> azure.PoolSettings:
    if name not in settings.node_groups:
        raise RepotError(
            f"`azure.node_groups` must have {name}: it is the cluster's default pool, and goes "
            "only with the cluster. Put it back."
        )
    for finding in settings.default_pool_findings(name):
        if not finding.warning:
            raise RepotError(f"`{'.'.join(map(str, finding.path))}` {finding.message}.")
    return settings.default_pool(name)


def pools(
    settings: Azure, default: str, last: azure.Applied
) -> tuple[dict[str, AzurePool], dict[str, str]]:
    """Return each group's pool, and the machines that its first pool had."""
    from repot.components.cluster.azure import AzurePool

    counts = node_counts()
    specs, first = {}, {}
    for name, group in settings.node_groups.items():
        machines = f"{group.instance}/{'spot' if group.spot else 'regular'}"
        first[name] = machines if name == default else last.first_machines.get(name, machines)
        # Other machines get another name, so that the two pools can exist at once.
        suffix = hashlib.sha256(f"{name}/{machines}".encode()).hexdigest()[:5]
        pool_name = name if first[name] == machines else name[:7] + suffix
        specs[name] = AzurePool(
            instance=group.instance,
            min_nodes=group.min_nodes,
            max_nodes=group.max_nodes,
            taints=taints(group),
            spot=group.spot,
            current_nodes=counts.get(name),
            pool_name=pool_name,
            is_renamed=last.pool_names.get(name, pool_name) != pool_name,
        )
    return specs, first


def must_be_sent(wanted: azure.PoolSettings, spec: AzurePool, last: azure.Applied) -> bool:
    """Return whether the default pool is new, or differs. Refuses a difference that AKS would."""
    live = driver_variable(
        azure.POOLS_VARIABLE, dict[str, azure.PoolSettings], "`repot deploy` sets"
    )
    was = last.default_pool if live is None else live.get(wanted.name)
    if was is None:
        return True
    differs = wanted.needs_update_from(was)
    if is_planning():  # The driver refuses by what runs, which a replay is not told.
        return differs
    wanted.require_reachable_from(was)
    if differs and spec.current_nodes is None and spec.min_nodes != spec.max_nodes:
        raise RepotError(
            f"AKS needs the size of the pool {wanted.name} with this change. Give its present "
            f"one, as in {NODE_COUNTS_VARIABLE}='{{\"{wanted.name}\": 2}}', "
            "or run `repot deploy`."
        )
    return differs
