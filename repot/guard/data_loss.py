"""Turns each stack's changes into steps, and finds the data that they would lose."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from repot.config.lock import Record
from repot.config.overlay import variable_for
from repot.engine.preview import Change, Preview
from repot.guard.plan import FATES, Fate, Refusal, Step
from repot.model.properties import reveal, urn_name, urn_type
from repot.state.stack_state import ROOT, StackState


def losses(changes: Iterable[Change], found: Collection[str], state: StackState) -> list[Refusal]:
    """Return a refusal for each piece of data that would go, or that a refresh did not find."""
    fates: dict[str, Fate] = {urn: "missing" for urn in state.data if urn not in found}
    for change in changes:
        if change.op in FATES and (urn := change.was or change.urn) in state.data:
            fates[urn] = FATES[change.op]
    return [
        Refusal(label=urn_name(urn), holds=state.data[urn], urn=urn, fate=fate)
        for urn, fate in fates.items()
    ]


def dropped_secrets(preview: Preview, state: StackState) -> list[Refusal]:
    """Return a refusal for each secret that the last update was given, and this one is not."""
    before, after = state.record, Record.from_outputs(reveal(preview.outputs))
    if not (preview.changes and before and after):
        return []
    root = next(urn for urn, each in state.resources.items() if each["type"] == ROOT)
    return [
        Refusal(
            label=key,
            holds="a value that the environment or the stack's config gave to the last update",
            urn=root,
            fate="dropped",
            detail=f"To keep it, set {variable_for(tuple(key.split('.')))}.",
        )
        for key in before.supplied or ()
        if key not in (after.supplied or ())
    ]


class Consent:
    """The labels and config keys that an operator gave.

    Each covers only what the run's first plan has under it.
    """

    def __init__(self, data: Collection[str], outage: Collection[str]) -> None:
        self._given = {("data", each) for each in data} | {("outage", each) for each in outage}
        self._covered: dict[tuple[str, str], set[str]] = {}
        self._by_key: set[tuple[str, str]] = set()  # Each refusal's kind and URN.
        self._spent_keys: set[tuple[str, str]] = set()

    def withheld(self, objections: Sequence[Refusal]) -> list[Refusal]:
        """Return those with no consent. One that has keys is covered by consent to all of them."""
        for label in self._given - self._covered.keys():
            if urns := {each.urn for each in objections if (each.kind, each.label) == label}:
                self._covered[label] = urns
        unspent = self._given - self._spent_keys
        for each in objections:
            if (keys := {(each.kind, key) for key in each.keys}) and keys <= unspent:
                self._by_key.add((each.kind, each.urn))
                self._spent_keys |= keys
        refused = []
        for each in (it for it in objections if (it.kind, it.urn) not in self._by_key):
            covered = self._covered.get((each.kind, each.label))
            if covered is None:
                refused.append(each)
            elif each.urn not in covered:
                again = "The same label stood for something else when this run began."
                detail = f"{each.detail.removesuffix(again)} {again}"
                refused.append(replace(each, detail=" ".join(detail.split())))
        return refused


def steps_of(stack: str, changes: Iterable[Change], lost: Iterable[Refusal]) -> list[Step]:
    labels = {(loss.kind, loss.urn): loss.label for loss in lost}
    return [
        Step(
            stack=stack,
            op=change.op,
            urn=change.urn,
            type=urn_type(change.urn),
            was=change.was if change.was != change.urn else None,
            fields=change.fields,
            values=change.values,
            details=change.details,
            summary=change.summary,
            data=labels.get(("data", change.was or change.urn)),
            outage=labels.get(("outage", change.was or change.urn)),
        )
        for change in changes
    ]


def unapproved_steps(approved: Iterable[Step], now: Iterable[Step]) -> list[Step]:
    """Return the steps that an approval does not cover.

    A replacement may turn out to be an update.
    """
    allowed = {(step.urn, step.op) for step in approved}
    allowed |= {(urn, "update") for urn, op in allowed if op == "replace"}
    return [step for step in now if (step.urn, step.op) not in allowed]
