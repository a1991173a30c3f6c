"""What `destroy --keep-data` leaves: the data, and all that it rests on."""

from collections.abc import Mapping

from repot.engine.state import StackState
from repot.model.stages import downstream


def kept(stage: str, states: Mapping[str, StackState]) -> set[str]:
    state = states[stage]
    # State has no dependencies between stacks, so data rests on the whole of its upstream.
    if any(states[later].data for later in downstream(stage)):
        return set(state.resources)
    found: set[str] = set()
    waiting = list(state.data)
    while waiting:
        urn = waiting.pop()
        if urn in found or urn not in state.resources:
            continue
        found.add(urn)
        resource = state.resources[urn]
        provider = resource.get("provider", "").rpartition("::")[0]
        waiting += [resource.get("parent", ""), provider, *resource.get("dependencies", ())]
    return found
