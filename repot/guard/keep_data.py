"""Decides what `destroy --keep-data` leaves in place, and what goes with the cluster."""

from collections.abc import Collection, Mapping

from repot.model.stages import downstream
from repot.state.edits import provider_urn
from repot.state.stack_state import StackState

# What starts the types that live in Keycloak's database, and those that go with the cluster.
IN_KEYCLOAK = ("keycloak:",)
IN_CLUSTER = ("kubernetes:", *IN_KEYCLOAK)


def of_types(state: StackState, starts: tuple[str, ...]) -> set[str]:
    return {urn for urn, each in state.managed.items() if each["type"].startswith(starts)}


def retained_resources(
    stage: str, states: Mapping[str, StackState], also: Collection[str] = ()
) -> set[str]:
    """Return what `--keep-data` leaves: the data, those in `also`, and all they rest on."""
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
        waiting += [resource.get("parent", ""), provider_urn(resource)]
        waiting += resource.get("dependencies", ())
    return found
