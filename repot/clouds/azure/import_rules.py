"""How an import reads Nebari's states on Azure."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from repot.clouds.azure.import_rows import (
    LEGACY_CLUSTER,
    LEGACY_POOL,
    ROWS,
    block,
    invoke,
    ip_ranges,
)
from repot.clouds.import_rules import ImportRules
from repot.config import Config
from repot.model.clouds import azure
from repot.model.nebari_quirks import stored_as
from repot.model.values import item_at
from repot.tfstate.attributes import word
from repot.tfstate.resources import LegacyResource, LegacyState
from repot.tfstate.verdicts import Verdict, from_name

# Until Nebari numbered its pools, it had two resources for the second and third.
_POSITIONS = {"user_node_group": "1", "worker_node_group": "2"}


def quirks(legacy: Sequence[LegacyResource]) -> dict[str, Any]:
    for cluster in _of_type(legacy, LEGACY_CLUSTER):
        return stored_as(
            azure_default_pool=block(cluster, "default_node_pool")["name"],
            azure_subscription=cluster["id"].split("/")[2],
            azure_lacks_ip_ranges=not ip_ranges(cluster),
        )
    return {}


def looked_up(legacy: Sequence[LegacyResource]) -> dict[str, Any]:
    for cluster in _of_type(legacy, LEGACY_CLUSTER):
        return {"azure.kubernetes_version": cluster["kubernetes_version"]}
    return {}


def verdicts(state: LegacyState, settings: Mapping[str, Any]) -> Iterator[Verdict]:
    for cluster in _of_type(state.resources, LEGACY_CLUSTER):
        if name := word(cluster.get("name")):
            yield from from_name(name, settings, azure.project_on_azure)
        region = item_at(settings, "azure", "region")
        if region and (location := word(cluster.get("location"))):
            yield "azure.region", location, azure.location_of(region) == location


def shifted(config: Config, legacy: Sequence[LegacyResource]) -> Iterator[str]:
    """Yield a sentence for each pool that Nebari would replace.

    Nebari knows a pool by its place among the sorted names. The first is the default pool.
    """
    if config.azure is None:
        return
    places = {str(place): name for place, name in enumerate(sorted(config.azure.node_groups))}
    had = {}
    for old in legacy:
        if old.managed and old.type == LEGACY_CLUSTER:
            had["0"] = block(old.attributes, "default_node_pool")["name"]
        if old.managed and old.type == LEGACY_POOL:
            last = old.address.rpartition(".")[2]
            had[_POSITIONS.get(last, last)] = old.attributes["name"]
    for place, name in had.items():
        if (now := places.get(place)) != name:
            fate = f"replace it with {now}" if now else "delete it"
            yield (
                f"The pool {name} no longer has its place among the sorted names of "
                f"`azure.node_groups`, so Nebari would {fate}."
            )


def _of_type(legacy: Sequence[LegacyResource], type_: str) -> list[dict[str, Any]]:
    return [old.attributes for old in legacy if old.managed and old.type == type_]


IMPORT_RULES = ImportRules(
    rows=ROWS,
    cluster_type=LEGACY_CLUSTER,
    quirks=quirks,
    looked_up=looked_up,
    shifted=shifted,
    verdicts=verdicts,
    invoke=invoke,
)
