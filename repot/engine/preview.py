"""What a preview's events say would change."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast, get_args

from pulumi import automation as auto

from repot.engine.details import Detail, Kind, details
from repot.engine.differences import Difference, Op, differences
from repot.errors import EngineError
from repot.model.properties import (
    UNKNOWN,
    Properties,
    is_provider,
    is_secret,
    urn_name,
    urn_type,
)
from repot.model.summaries import summary_of
from repot.state.stack_state import ROOT, STACK_REFERENCE, StackState

CHANGES = get_args(Op)
_KINDS: dict[str, Kind] = {"add": "added", "delete": "removed"}


@dataclass(frozen=True)
class Change:
    """One change that a preview found."""

    op: Op
    urn: str
    fields: tuple[str, ...] = ()
    was: str | None = None  # The URN in state, which an alias may make another.
    values: tuple[Difference, ...] = ()
    details: tuple[Detail, ...] = ()
    summary: str = ""  # Of a creation.

    @classmethod
    def creating(cls, urn: str, inputs: Mapping[str, Any]) -> "Change":
        return cls("create", urn, summary=summary_of(urn_type(urn), inputs))


@dataclass(frozen=True)
class Preview:
    """What an update of one stack would do."""

    changes: list[Change]
    outputs: Properties  # As they would be afterwards.
    found: frozenset[str]  # The URNs in state that the refresh still found.
    rewrites_state: bool = False  # A component, name or mark changes, though nothing outside does.
    # Providers whose stored settings lead nowhere. Until they are updated, nothing can refresh.
    outdated_providers: tuple[str, ...] = ()
    new_components: tuple[str, ...] = ()


def read_preview(
    stack: str,
    events: list[auto.EngineEvent],
    summary: Mapping[Any, int],
    stored: StackState,
    hide: Callable[[str], str] = str,
) -> Preview:
    steps = [event.resource_pre_event.metadata for event in events if event.resource_pre_event]
    steps = [step for step in steps if step.op != auto.OpType.REFRESH]
    counted = Counter(step.op.value for step in steps)
    # The SDK drops an event that it cannot parse. A plan must not miss a deletion that way.
    for op, count in summary.items():
        name = getattr(op, "value", op)
        if name in CHANGES and counted[name] < count:
            raise EngineError(f"Pulumi counted more to {name} in {stack} than it listed.")
    changes = [_change(step, hide) for step in steps if step.op.value in CHANGES and is_shown(step)]
    return Preview(
        changes=changes,
        outputs=_planned_outputs(stack, events, stored),
        found=frozenset(step.old.urn for step in steps if step.old),
        rewrites_state=any(_rewrites_state(step) for step in steps),
        new_components=tuple(it.urn for it in steps if it.new and not (it.old or it.new.custom)),
    )


def is_shown(step: auto.StepEventMetadata) -> bool:
    side = step.new or step.old
    return bool(side and side.custom) and not _is_plumbing(step.urn)


def _is_plumbing(urn: str) -> bool:
    """Return whether a resource is hidden from plans.

    A preview has no stack references, and a default provider's name follows its SDK.
    """
    kind = urn_type(urn)
    is_default = is_provider(kind) and urn_name(urn).startswith("default")
    return is_default or kind == STACK_REFERENCE


def _rewrites_state(step: auto.StepEventMetadata) -> bool:
    if _is_plumbing(step.urn):
        return False
    old, new = step.old, step.new
    return not (old and new) or (old.urn, bool(old.protect)) != (new.urn, bool(new.protect))


def _change(step: auto.StepEventMetadata, hide: Callable[[str], str]) -> Change:
    old, new = step.old, step.new
    op = cast(Op, step.op.value)
    if op == "create" and new:
        return replace(Change.creating(step.urn, new.inputs or {}), was=old.urn if old else None)
    fields = tuple(sorted(step.detailed_diff or step.diffs or step.keys or ()))
    change = Change(op, step.urn, fields, old.urn if old else None)
    if not (old and new):
        return change
    kinds: dict[str, Kind] = dict.fromkeys(fields, "changed")
    for field, found in (step.detailed_diff or {}).items():
        kinds[field] = _KINDS.get(found.diff_kind.value.removesuffix("-replace"), "changed")
    return replace(
        change,
        values=tuple(differences(fields, old.inputs, new.inputs, hide)),
        details=tuple(details(kinds, old.inputs, new.inputs, hide)),
    )


def _planned_outputs(stack: str, events: list[auto.EngineEvent], stored: StackState) -> Properties:
    for event in reversed(events):
        step = event.res_outputs_event and event.res_outputs_event.metadata
        if step and step.type == ROOT and step.op != auto.OpType.REFRESH and step.new:
            return dict(_with_stored_secrets(step.new.outputs or {}, stored.outputs))
    raise EngineError(f"The preview of {stack} ended without its outputs.")


def _with_stored_secrets(planned: Any, stored: Any) -> Any:
    """Put the stored secrets into planned outputs, since events hide them.

    If one does come out otherwise, its readers are planned again.
    """
    if is_secret(planned):
        return stored if is_secret(stored) else UNKNOWN
    if isinstance(planned, dict):
        before = stored if isinstance(stored, dict) else {}
        return {key: _with_stored_secrets(item, before.get(key)) for key, item in planned.items()}
    return planned
