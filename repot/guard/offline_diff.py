"""What a stack would do, where its providers cannot be asked."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from repot.engine.declaration import Declaration, Registration
from repot.engine.preview import Change
from repot.guard.keep_data import IN_CLUSTER, of_types
from repot.guard.plan import Step
from repot.model.data import is_cluster
from repot.model.properties import UNKNOWN, leaves, reveal, urn_type
from repot.model.replacements import replacing_fields, replacing_paths
from repot.state.edits import without_resources
from repot.state.stack_state import ResourceState, StackState


def new_cluster(steps: Iterable[Step]) -> Step | None:
    """Return the step after which the cluster that later stacks were deployed in is no more."""
    return next((it for it in steps if is_cluster(it.type) and it.op != "update"), None)


def outside_cluster(state: StackState) -> StackState:
    left = without_resources(list(state.resources.values()), of_types(state, IN_CLUSTER))
    return replace(state, resources={each["urn"]: each for each in left})


def in_a_new_cluster(declared: Declaration, state: StackState) -> Iterator[Change]:
    """Yield the changes that a stack needs once its cluster has been replaced.

    All that was in the old one is made again. The rest is compared with its stored inputs.
    """
    lasting, unclaimed = outside_cluster(state).resources, dict.fromkeys(state.managed)
    for new in (each for each in declared if each.custom):
        was = new.urn_in(state.resources)
        unclaimed.pop(was, None)
        if was not in state.resources:
            yield Change.creating(new.urn, new.inputs)
        elif was not in lasting:
            yield Change("replace", new.urn, was=was)
        elif fields := _replacing(new, lasting[was]):
            yield Change("replace", new.urn, fields, was)
        elif fields := _edited(new, lasting[was]):
            yield Change("update", new.urn, fields, was)
    yield from (Change("delete", urn) for urn in unclaimed)


def with_replacements(
    changes: Sequence[Change], declared: Callable[[], Declaration], state: StackState
) -> list[Change]:
    """Turn those updates into replacements that a provider could not make in place.

    The engine asks no provider whose settings are unknown, and calls any change an update.
    """

    def judged(change: Change) -> Change:
        if change.op != "update" or not replacing_paths(urn_type(change.urn)):
            return change
        by_urn = {each.urn: each for each in declared()}
        new = by_urn.get(change.urn)
        provider = new and by_urn.get(new.provider.rpartition("::")[0])
        if not (new and provider and UNKNOWN in leaves(provider.inputs)):
            return change
        fields = _replacing(new, state.resources[change.was or change.urn])
        return replace(change, op="replace", fields=fields) if fields else change

    return [judged(each) for each in changes]


def _replacing(new: Registration, stored: ResourceState) -> tuple[str, ...]:
    fields = replacing_fields(new.type, _as_declared(reveal(stored.get("inputs", {}))), new.plain)
    found = [each for each in fields if not _is_ignored(new, each)]
    was, now = stored.get("replacementTrigger"), new.replacement_trigger
    return (*found, *(["replacementTrigger"] if was and now and was != now else []))


def _edited(new: Registration, stored: ResourceState) -> tuple[str, ...]:
    before = _as_declared(reveal(stored.get("inputs", {})))
    # A provider's settings are stored as text, so only one that is yet to be known shows.
    differing = [
        key
        for key, value in new.plain.items()
        if (UNKNOWN in leaves(value) if new.is_provider else before.get(key) != value)
    ]
    return tuple(sorted(each for each in differing if not _is_ignored(new, each)))


def _is_ignored(new: Registration, path: str) -> bool:
    return any(f"{path}.".startswith(f"{each}.") for each in new.ignore_changes)


def _as_declared(value: Any) -> Any:
    """Return inputs without what a bridged provider filled in."""
    if isinstance(value, dict):
        filled = {"__defaults", *value.get("__defaults", ())}
        return {key: _as_declared(item) for key, item in value.items() if key not in filled}
    return [_as_declared(item) for item in value] if isinstance(value, list) else value
