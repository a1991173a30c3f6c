"""Turns each stack's changes into steps, and finds the data that they would lose."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from repot.engine.previews import Change
from repot.engine.state import StackState
from repot.guard.plan import Refusal, Step
from repot.model.properties import urn_name, urn_type

_FATES = {"delete": "deleted", "replace": "replaced"}


def losses(changes: Iterable[Change], found: Collection[str], state: StackState) -> list[Refusal]:
    """Data that would go, and data that state holds but a refresh did not find."""
    fates = {urn: "missing" for urn in state.data if urn not in found}
    for change in changes:
        if change.op in _FATES and (urn := change.was or change.urn) in state.data:
            fates[urn] = _FATES[change.op]
    return [
        Refusal(label=urn_name(urn), holds=state.data[urn], urn=urn, fate=fate)
        for urn, fate in fates.items()
    ]


class Consent:
    """The labels that an operator gave. Each covers only what the run's first plan has under it."""

    def __init__(self, data: Collection[str], outage: Collection[str]) -> None:
        self._given = {("data", each) for each in data} | {("outage", each) for each in outage}
        self._covered: dict[tuple[str, str], set[str]] = {}

    def withheld(self, objections: Sequence[Refusal]) -> list[Refusal]:
        for label in self._given - self._covered.keys():
            if urns := {each.urn for each in objections if (each.kind, each.label) == label}:
                self._covered[label] = urns
        refused = []
        for each in objections:
            covered = self._covered.get((each.kind, each.label))
            if covered is None:
                refused.append(each)
            elif each.urn not in covered:
                again = "The same label stood for something else when this run began."
                refused.append(replace(each, detail=f"{each.detail} {again}".strip()))
        return refused


def steps_of(stack: str, changes: Iterable[Change], lost: Iterable[Refusal]) -> list[Step]:
    labels = {(loss.kind, loss.urn): loss.label for loss in lost}
    return [
        Step(
            stack=stack,
            op=change.op,
            urn=change.urn,
            type=urn_type(change.urn),
            fields=change.fields,
            values=change.values,
            data=labels.get(("data", change.was or change.urn)),
            outage=labels.get(("outage", change.was or change.urn)),
        )
        for change in changes
    ]


def beyond(approved: Iterable[Step], now: Iterable[Step]) -> list[Step]:
    """The steps that an approval does not cover. A replacement may turn out to be an update."""
    allowed = {(step.urn, step.op) for step in approved}
    allowed |= {(urn, "update") for urn, op in allowed if op == "replace"}
    return [step for step in now if (step.urn, step.op) not in allowed]
