"""Pure edits of a checkpoint's entries."""

from collections.abc import Collection, Sequence

from repot.model.properties import Properties


def without_resources(resources: Sequence[Properties], urns: Collection[str]) -> list[Properties]:
    """Return the entries without these, their idle providers, and every mention of either."""
    idle = {provider_urn(each) for each in resources if each["urn"] in urns}
    idle -= {provider_urn(each) for each in resources if each["urn"] not in urns}
    gone = {*urns, *idle}
    return [_unlinked(each, gone) for each in resources if each["urn"] not in gone]


def _unlinked(resource: Properties, gone: Collection[str]) -> Properties:
    def rest(urns: Sequence[str] | None) -> list[str]:
        return [each for each in urns or () if each not in gone]

    result = dict(resource)
    result |= {key: rest(result[key]) for key in ("dependencies", "replaceWith") if key in result}
    if by_property := result.get("propertyDependencies"):
        result["propertyDependencies"] = {key: rest(urns) for key, urns in by_property.items()}
    if result.get("deletedWith") in gone:
        del result["deletedWith"]
    return result


def provider_urn(resource: Properties) -> str:
    return str(resource.get("provider", "").rpartition("::")[0])
