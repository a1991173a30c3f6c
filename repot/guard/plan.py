"""A plan over all stacks, as people and programs see it."""

import hashlib
import json
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from repot.engine.details import Detail
from repot.engine.differences import Difference, Op
from repot.errors import RefusedError
from repot.model.properties import short_type, urn_type
from repot.model.stages import STAGES, split_stack_name

Fate = Literal[
    "deleted",
    "replaced",
    "upgraded",
    # An update can do these four.
    "emptied",
    "redirected",
    "shrunk",
    "grown",
    "missing",  # It is gone already.
    "dropped",  # A secret is no longer set.
    "taken over",  # The object exists, and is not ours.
    "forbidden",  # A policy pack objects to it.
]
RefusalKind = Literal["data", "outage", "fixed", "policy"]  # The last two take no consent.

FATES: dict[Op, Fate] = {"delete": "deleted", "replace": "replaced"}
# By kind of refusal: why, what consent would mean, and the flag that gives it.
_KINDS = {
    "data": ("data would be lost", "to lose it", "--allow-data-loss"),
    "outage": ("users would be cut off", "to interrupt them", "--allow-outage"),
    "fixed": ("this cannot be applied", None, None),
    "policy": ("a policy forbids it", None, None),
}
_WORKLOADS = ("DaemonSet", "Deployment", "StatefulSet")
_IF_SET = ("outage", "values", "details", "summary", "was")
_URGENCY = ("replace", "delete", "update", "create")


@dataclass(frozen=True, kw_only=True)
class Step:
    """One change to one resource."""

    stack: str
    op: Op
    urn: str
    type: str
    fields: tuple[str, ...] = ()  # The paths of those that change.
    data: str | None = None  # The label for `allow_data_loss`, if the step loses data.
    keys: tuple[str, ...] = ()  # The config keys behind it, on a refusal or with `explain`.
    outage: str | None = None  # The label for `allow_outage`, if the step cuts users off.
    values: tuple[Difference, ...] = ()  # Of the fields that are short and not secret.
    details: tuple[Detail, ...] = ()  # What is added, changed and removed within it.
    summary: str = ""  # What matters about a new resource, such as its size.
    was: str | None = None  # Its URN in state, if an alias has given it another.

    @property
    def stored_urn(self) -> str:
        """The URN under which state has the resource until the step is applied."""
        return self.was or self.urn

    @property
    def restarts(self) -> bool:
        """Whether it replaces a workload's pods. For a Helm release, only its chart can tell."""
        changes_pods = any(each.startswith("spec.template") for each in self.fields)
        return short_type(self.type) in _WORKLOADS and (self.op == "replace" or changes_pods)

    def as_json(self) -> dict[str, Any]:
        shown = {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}
        return {name: value for name, value in shown.items() if value or name not in _IF_SET}


@dataclass(frozen=True, kw_only=True)
class Refusal:
    """One reason why a plan may not be applied without consent, or at all."""

    label: str
    holds: str
    urn: str
    fate: Fate
    kind: RefusalKind = "data"
    detail: str = ""  # One more sentence.
    keys: tuple[str, ...] = ()  # The config keys behind it.

    def __str__(self) -> str:
        if self.kind == "policy":
            what = short_type(urn_type(self.urn)) if self.urn else "The stack"
            return f"{what} {self.label} breaks {self.detail}"
        missing = self.fate == "missing"
        fate = "is in state but was not found" if missing else f"would be {self.fate}"
        what = "The secret" if self.fate == "dropped" else short_type(urn_type(self.urn))
        sentences = (
            f"{what} {self.label} {fate}.",
            f"It holds {self.holds}.",
            self.detail,
            f"Caused by {', '.join(self.keys)}." if self.keys else "",
        )
        return " ".join(filter(None, sentences))

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"keys": list(self.keys)}


@dataclass(frozen=True)
class Kept:
    """A resource that a teardown left in place."""

    kind: str
    name: str
    id: str
    holds: str


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The steps and refusals of all stacks."""

    id: str
    steps: tuple[Step, ...]  # Data loss first, then other replacements and deletions.
    refusals: tuple[Refusal, ...] = ()
    # Stacks that cannot be reached, and are planned once their upstream has been applied.
    deferred: tuple[str, ...] = ()
    # Stacks of an older Nebari, which no deploy applies, and what an upgrade would do to them.
    held_stacks: tuple[str, ...] = ()
    held: tuple[Step, ...] = ()
    kept: tuple[Kept, ...] = ()
    last_backup: str = ""  # A sentence on its age, if the plan is refused over data.
    interruptions: tuple[str, ...] = ()  # Whose work the steps interrupt, in sentences.
    warnings: tuple[str, ...] = ()

    @property
    def refused(self) -> bool:
        return bool(self.refusals)

    def raise_if_refused(self) -> None:
        if not self.refused:
            return
        # Consent is no way forward while something else cannot be applied at all.
        can_consent = all(_KINDS[each.kind][2] for each in self.refusals)
        lines = []
        for kind, (reason, intent, flag) in _KINDS.items():
            if found := [each for each in self.refusals if each.kind == kind]:
                lines += [f"Refused, because {reason}:", *(f"  {each}" for each in found)]
            if found and kind == "data" and self.last_backup:
                lines.append(self.last_backup)
            if found and can_consent:
                flags = " ".join(f"{flag} {shlex.quote(name)}" for name in _consents(found))
                lines.append(f"If you mean {intent}, add: {flags}")
        raise PlanRefusedError(self, "\n".join(lines))

    def as_json(self) -> dict[str, Any]:
        held = {"held": [step.as_json() for step in self.held]} if self.held_stacks else {}
        steps = [step.as_json() for step in self.steps]
        optional = {
            "refusals": [each.as_json() for each in self.refusals],
            "kept": [asdict(each) for each in self.kept],
            "last_backup": self.last_backup,
            "interruptions": list(self.interruptions),
            "warnings": list(self.warnings),
        }
        given = {name: found for name, found in optional.items() if found}
        return {"id": self.id, "refused": self.refused, "steps": steps, **held, **given}


def _consents(refusals: Sequence[Refusal]) -> list[str]:
    """Return what to consent to: the key of one edit that has several labels, or else the label."""
    labels: dict[tuple[str, ...], set[str]] = {}
    for each in refusals:
        labels.setdefault(each.keys, set()).add(each.label)
    names: list[str] = []
    for each in refusals:
        names += each.keys if 0 < len(each.keys) < len(labels[each.keys]) else [each.label]
    return list(dict.fromkeys(names))


Confirm = Callable[[Plan], bool]


class PlanRefusedError(RefusedError):
    """The guard refused `plan`."""

    def __init__(self, plan: Plan, message: str) -> None:
        super().__init__(message)
        self.plan = plan


def make_plan(
    config_digest: str,
    steps: Iterable[Step],
    refusals: Iterable[Refusal],
    deferred: Sequence[str] = (),
) -> Plan:
    ordered = tuple(sorted(steps, key=_rank))
    summary = [config_digest, [(step.op, step.urn, step.fields) for step in ordered], deferred]
    return Plan(
        id=hashlib.sha256(json.dumps(summary).encode()).hexdigest()[:16],
        steps=ordered,
        refusals=tuple(sorted(refusals, key=lambda each: (each.label, each.urn))),
        deferred=tuple(deferred),
    )


def _rank(step: Step) -> tuple[bool, int, int, str]:
    stage = split_stack_name(step.stack)[1]
    return step.data is None, _URGENCY.index(step.op), STAGES.index(stage), step.urn
