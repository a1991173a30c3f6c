"""Edits a stack's entries in memory. `Backend.overwrite` saves the result."""

from collections.abc import Collection, Sequence
from typing import cast

from repot.model.properties import Properties
from repot.state.stack_state import ResourceState


def without_resources(
    resources: Sequence[ResourceState], urns: Collection[str]
) -> list[ResourceState]:
    """Return the entries without these, their idle providers, and every mention of either."""
    idle = {provider_urn(each) for each in resources if each["urn"] in urns}
    idle -= {provider_urn(each) for each in resources if each["urn"] not in urns}
    gone = {*urns, *idle}
    return [_unlinked(each, gone) for each in resources if each["urn"] not in gone]


def _unlinked(resource: ResourceState, gone: Collection[str]) -> ResourceState:
    def rest(urns: Sequence[str] | None) -> list[str]:
        return [each for each in urns or () if each not in gone]

    result = resource.copy()
    for key in ("dependencies", "replaceWith"):
        if key in result:
            result[key] = rest(result[key])
    if by_property := result.get("propertyDependencies"):
        result["propertyDependencies"] = {key: rest(urns) for key, urns in by_property.items()}
    if result.get("deletedWith") in gone:
        del result["deletedWith"]
    return result


def provider_urn(resource: ResourceState) -> str:
    return resource.get("provider", "").rpartition("::")[0]


def completed(entry: ResourceState, fields: Properties) -> ResourceState:
    """Return an entry with these fields added or replaced."""
    return cast(ResourceState, {**entry, **fields})
