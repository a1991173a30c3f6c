"""All that an import knows of a deployment, and the report of it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from packaging.version import Version

from repot.config import Config
from repot.guard.data_loss import steps_of
from repot.guard.interruptions import interruptions
from repot.guard.plan import Step
from repot.migrate.assessment import StackVerdict
from repot.migrate.known_differences import AT_CUTOVER, is_locked_down, reason_for
from repot.migrate.manifests import is_object
from repot.migrate.mapping import MappedStack
from repot.migrate.report import Adopted, ImportReport, Skipped
from repot.migrate.suggestions import known_secrets, overlay
from repot.migrate.unmatched import is_named, reason_to_skip
from repot.model.data import HOLDS_OUTPUT, holds_key
from repot.model.nebari import NEBARI_STAGES, PLATFORM_STAGES
from repot.model.properties import label, urn_type
from repot.model.stages import stack_name
from repot.tfstate.resources import LegacyResource, LegacyState

# What no stack takes, each with the reason to skip it, if there is one.
LeftOver = list[tuple[LegacyResource, str | None]]
_MINOR_DATA = ("keycloak:", "kubernetes:apiextensions", "random:", "tls:")


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What the operator has allowed an import with its flags."""

    leave_unmanaged: Collection[str] = ()  # Nebari's addresses.
    allow_change: Collection[str] = ()  # Our labels.


class Survey:
    """The assessment of every stack of a deployment that is to be imported."""

    def __init__(
        self,
        config: Config,
        states: Mapping[str, LegacyState],
        mapped: Mapping[str, MappedStack],
        choices: Choices,
    ) -> None:
        self._config, self._present, self._choices = config, states.keys(), choices
        self._legacy = [old for state in states.values() for old in state.resources]
        is_older = Version(config.nebari_version).release[:2] < Version(config.release).release
        self.stacks = {
            stage: StackVerdict(stack, config, states.keys(), choices.allow_change, is_older)
            for stage, stack in mapped.items()
        }

    @property
    def is_blocked(self) -> bool:
        left = self._left_over()
        return bool(_unknown(left) or self._problems(left))

    def report(self, deployed: Mapping[str, Any] | None) -> ImportReport:
        """Return the report. `deployed` is the config as Nebari last applied it."""
        stacks = self.stacks.values()
        # Sorted, here and below, since resources register in no fixed order.
        matched = [
            pair for each in stacks for pair in sorted(each.stack.matched, key=lambda it: it[0].urn)
        ]
        left = self._left_over()
        return ImportReport(
            adopted=tuple(Adopted(old.full_address, new.urn) for new, old in matched),
            skipped=tuple(Skipped(old.full_address, reason) for old, reason in left if reason),
            unknown=tuple(sorted(old.full_address for old in _unknown(left))),
            steps=self._steps(held=False),
            reasons={
                urn: finding.reason
                for each in stacks
                for urn, finding in each.findings.items()
                if finding.reason and not _waits(each, urn)
            },
            held=tuple(self._name(each) for each in stacks if each.is_held),
            held_steps=self._steps(held=True),
            problems=self._problems(left),
            patches=self._patches(deployed),
            missing_stages=tuple(each for each in PLATFORM_STAGES if each not in self._present),
            deployment=self._config.deployment_name,
            nebari_version=self._config.nebari_version,
            protected=self._protected(),
            interruptions=interruptions(self._steps(held=False)),
        )

    def _protected(self) -> tuple[str, ...]:
        """Return what the adopted data is. Passwords, roles and CRDs would crowd the rest out."""
        found = []
        for verdict in self.stacks.values():
            by_urn = {each.urn: each for each in verdict.stack.declaration}
            for new, _ in verdict.stack.matched:
                holds = (
                    by_urn[new.parent].outputs.get(HOLDS_OUTPUT, {}) if new.parent in by_urn else {}
                )
                if not new.type.startswith(_MINOR_DATA):
                    found.append(holds.get(holds_key(new.type, new.name)))
        return tuple(dict.fromkeys(filter(None, found)))

    def _left_over(self) -> LeftOver:
        matched = (old for each in self.stacks.values() for _, old in each.stack.matched)
        taken = {(old.stage, old.full_address) for old in matched}
        return [
            (old, self._reason_to_skip(old))
            for old in self._legacy
            if old.managed and (old.stage, old.full_address) not in taken
        ]

    def _problems(self, left: LeftOver) -> tuple[str, ...]:
        return (
            *(problem for each in self.stacks.values() for problem in sorted(each.problems())),
            *_plugin_advice(_unknown(left), self._config),
            *self._idle_choices([old for old, _ in left]),
        )

    def _reason_to_skip(self, old: LegacyResource) -> str | None:
        chosen = self._choices.leave_unmanaged
        return reason_to_skip(old, self._config, self._present, chosen)

    def _name(self, verdict: StackVerdict) -> str:
        return stack_name(self._config.deployment_name, verdict.stack.stage)

    def _steps(self, held: bool) -> tuple[Step, ...]:
        steps: list[Step] = []
        for stack in self.stacks.values():
            changes = [stack.findings[urn].change for urn in sorted(stack.findings)]
            own = steps_of(self._name(stack), changes, ())
            steps += [step for step in own if _waits(stack, step.urn) == held]
        return tuple(steps)

    def _idle_choices(self, left: Sequence[LegacyResource]) -> Iterator[str]:
        """Yield a problem for each flag that names nothing.

        It is a slip, and may stand for something that matters.
        """
        labels = [label(new.urn) for each in self.stacks.values() for new in each.stack.declaration]
        for flag, patterns, names in (
            ("leave-unmanaged", self._choices.leave_unmanaged, [old.full_address for old in left]),
            ("allow-change", self._choices.allow_change, labels),
        ):
            for pattern in patterns:
                if not any(is_named(name, [pattern]) for name in names):
                    yield f"--{flag} {pattern} names nothing that it could apply to."

    def _patches(self, deployed: Mapping[str, Any] | None) -> dict[str, Any]:
        known = known_secrets(self._legacy, [deployed, self._config.revealed()])
        known |= self._config.secret_texts()
        patches: dict[str, Any] = {}
        for stage, verdict in self.stacks.items():
            for finding in verdict.unwanted:
                settings = [
                    each.remedy
                    for each in finding.mismatches
                    if each.remedy and not reason_for(each, AT_CUTOVER)
                ]
                if settings:
                    entry = overlay(stage, finding.new, settings, known)
                    patches.setdefault(stage, {})[label(finding.new.urn)] = entry
        return patches


def _unknown(left: LeftOver) -> list[LegacyResource]:
    return [old for old, reason in left if reason is None]


def _plugin_advice(unknown: Sequence[LegacyResource], config: Config) -> Iterator[str]:
    for stage in sorted({old.stage for old in unknown} - set(NEBARI_STAGES)):
        if not config.adopts(stage):
            yield (
                f"The state {stage} is a plugin's, and repot cannot run Nebari's plugins. To leave "
                f"what it made running, add {stage} to `unmanaged_plugins` in the config. To "
                "adopt it, install a repot plugin that takes over from it."
            )


def _waits(stack: StackVerdict, urn: str) -> bool:
    """Return whether a change waits for an upgrade. Public holes are closed at once."""
    is_closed = (
        stack.findings[urn].op == "update" and is_object(urn_type(urn)) and is_locked_down(urn)
    )
    return stack.is_held and not is_closed
