"""What a teardown leaves in place, and what it forgets because it has gone with something else."""

from collections.abc import Collection, Mapping, Sequence

from repot.model.properties import Properties
from repot.model.stages import downstream
from repot.state.stack_state import StackState

# What starts the types that live in Keycloak's database, and those that go with the cluster.
IN_KEYCLOAK = ("keycloak:",)
IN_CLUSTER = ("kubernetes:", *IN_KEYCLOAK)


def of_types(state: StackState, starts: tuple[str, ...]) -> set[str]:
    return {urn for urn, each in state.managed.items() if each["type"].startswith(starts)}


def kept(stage: str, states: Mapping[str, StackState], also: Collection[str] = ()) -> set[str]:
    """What `--keep-data` leaves: the data, these resources too, and all that they rest on."""
    state = states[stage]
    # State has no dependencies between stacks, so data rests on the whole of its upstream.
    if any(states[later].data for later in downstream(stage)):
        return set(state.resources)
    found: set[str] = set()
    # Keycloak's settings cost nothing, and deleting one takes what was added to it by hand.
    waiting = [*state.data, *of_types(state, IN_KEYCLOAK), *also]
    while waiting:
        urn = waiting.pop()
        if urn in found or urn not in state.resources:
            continue
        found.add(urn)
        resource = state.resources[urn]
        waiting += [resource.get("parent", ""), _provider(resource)]
        waiting += resource.get("dependencies", ())
    return found


def without(resources: Sequence[Properties], urns: Collection[str]) -> list[Properties]:
    """A checkpoint's resources less these, their idle providers, and every mention of either."""
    idle = {_provider(each) for each in resources if each["urn"] in urns}
    idle -= {_provider(each) for each in resources if each["urn"] not in urns}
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


def _provider(resource: Properties) -> str:
    return str(resource.get("provider", "").rpartition("::")[0])
