"""Limits an update to the resources that its plan changes, where that gives the same result."""

from dataclasses import dataclass

from repot.engine.declaration import Declaration
from repot.engine.preview import Preview
from repot.model.properties import is_provider, urn_type
from repot.state.stack_state import StackState


@dataclass(frozen=True)
class Targets:
    """The URNs that Pulumi is given as `--target`. With none, it goes through the whole stack."""

    updated: tuple[str, ...] = ()
    refreshed: tuple[str, ...] = ()


def targets_of(preview: Preview, state: StackState, declared: Declaration) -> Targets:
    """Return the targets of a plan that only updates resources in place.

    Any other plan also rewrites entries that it has no step for, such as their dependencies.
    """
    is_in_place = all(
        change.op == "update" and not is_provider(urn_type(change.urn))
        for change in preview.changes
    )
    is_all_else_kept = (
        not preview.rewrites_state
        and preview.outputs == state.outputs
        and _has_same_dependencies(declared, state)
    )
    if not (preview.changes and is_in_place and is_all_else_kept):
        return Targets()
    updated = tuple(change.urn for change in preview.changes)
    # An update's inputs come from other resources' outputs, and the guard looks for all data.
    needed = _with_sources(updated, state) | state.data.keys()
    return Targets(updated, tuple(urn for urn in state.managed if urn in needed))


def _has_same_dependencies(declared: Declaration, state: StackState) -> bool:
    """Return whether each resource depends on what its entry in state says. No preview shows that.

    Pulumi copies an entry that is no target together with all that it depended on. If the program
    registers one of those later, the update fails with "Duplicate resource URN".
    """
    return all(
        new.urn in state.resources
        and set(new.dependencies) == set(state.resources[new.urn].get("dependencies") or ())
        for new in declared
    )


def _with_sources(urns: tuple[str, ...], state: StackState) -> set[str]:
    """Return these resources, and all from which their inputs come, however indirectly."""
    found, waiting = set(), list(urns)
    while waiting:
        urn = waiting.pop()
        if urn not in found and urn in state.resources:
            found.add(urn)
            by_input = state.resources[urn].get("propertyDependencies") or {}
            waiting += (source for sources in by_input.values() for source in sources or ())
    return found
