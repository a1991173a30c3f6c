"""What Azure refuses for its length or form, by its documented naming rules."""

from collections.abc import Iterator
from typing import Any

from repot.model.clouds import azure
from repot.model.limits import Limit, count_limit, text_limits
from repot.model.properties import Properties

_NAMES: dict[str, dict[str, tuple[Any, ...]]] = {
    azure.RESOURCE_GROUP: {"resourceGroupName": (90,)},
    azure.REGISTRY: {"registryName": (50, "[a-zA-Z0-9]{5,}", "five or more letters and digits")},
    azure.CLUSTER: {"resourceName": (63,), "nodeResourceGroup": (80,)},
    azure.POOL: {"agentPoolName": (12,)},
}


def limits_of(type_: str, inputs: Properties) -> Iterator[Limit]:
    """Yield the limits on one resource."""
    for key, rules in _NAMES.get(type_, {}).items():
        yield from text_limits(key, inputs.get(key), *rules)
    if isinstance(tags := inputs.get("tags"), dict):
        yield count_limit("tags", tags, 50)
        for value in tags.values():
            yield from text_limits("tag's value", value, 256)
