"""Decides which stacks can be taken over as they run, which are held, and what is in the way."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from repot.config import Config
from repot.engine.declaration import Registration
from repot.engine.differences import Op
from repot.engine.preview import Change
from repot.migrate import comparison
from repot.migrate.comparison import ABSENT, Mismatch, shown_paths
from repot.migrate.known_differences import AT_CUTOVER, reason_for
from repot.migrate.manifests import is_object
from repot.migrate.mapping import MappedStack
from repot.migrate.releases import LIVE_VALUES, RELEASE
from repot.migrate.type_mapping import row_for
from repot.migrate.unmatched import is_named
from repot.model import kuberhealthy
from repot.model.nebari import SOURCES
from repot.model.patches import patched_paths
from repot.model.properties import UNKNOWN, is_provider, label, leaves, reveal, some_of, urn_type
from repot.model.replacements import is_replacing
from repot.state.stack_state import StackState

_ALLOWED = "You allowed it to change."
_PROVIDER = "A provider's own settings, which exist only in state."
_REMADE = "Nebari's CLI should have made it, outside its state, but it is not there."
_KUBERHEALTHY = (
    "Nebari's CLI applied Kuberhealthy with no state. A Helm release takes over its objects, and "
    "its checks get repot's settings."
)
# A held stack may lack these: a later release adds them, and a new one stands in for no data.
_STARTS_EMPTY = ("keycloak:index/role:", "kubernetes:apiextensions", "random:")


@dataclass
class Finding:
    """One resource that is not as declared."""

    new: Registration
    op: Op
    mismatches: list[Mismatch] = field(default_factory=list)
    fields: tuple[str, ...] = ()
    reason: str | None = None  # Why the cutover may do this. With none, it may not.

    @property
    def change(self) -> Change:
        return Change(self.op, self.new.urn, self.fields or shown_paths(self.mismatches))


class StackVerdict:
    """Whether one stack can be taken over as it runs.

    It goes by Nebari's state at first, and `rehearsed` adds what the live system showed.
    """

    def __init__(
        self,
        stack: MappedStack,
        config: Config,
        present: Collection[str],
        allow_change: Collection[str],
        may_hold: bool,
    ) -> None:
        self.stack, self._allowed, self._may_hold = stack, allow_change, may_hold
        self._patches = config.patches.get(stack.stage, {})
        self._vanished: list[str] = []
        self.findings: dict[str, Finding] = {}
        for new, old in stack.matched:
            found = [
                each for each in comparison.differences(old, new) if not _is_open(each, config)
            ]
            if LIVE_VALUES not in old.attributes:
                found = [each for each in found if not self._is_patched(new, each)]
            self._note(new, "replace" if _replaces(new, found) else "update", found)
        if set(SOURCES[stack.stage]) <= set(present):
            for new in stack.lacking:
                self._note(new, "create")

    @property
    def is_held(self) -> bool:
        return self._may_hold and any(each.reason is None for each in self.findings.values())

    @property
    def unwanted(self) -> list[Finding]:
        """What stops the import. A held stack is never applied, so only its data counts."""
        if self.is_held:
            return [each for each in self.findings.values() if _touches_data(each)]
        return [each for each in self.findings.values() if each.reason is None]

    def problems(self) -> Iterator[str]:
        for address in self._vanished:
            yield (
                f"{address} is in Nebari's state, but was not found. Check the account and the "
                "cluster. If it was deleted, restore it, or have `nebari deploy` make it again."
            )
        for each in self.unwanted:
            yield f"{self.stack.stage}: {label(each.new.urn)} {_complaint(each)}"

    def rehearsed(self, refreshed: StackState, changes: Collection[Change]) -> None:
        stack = self.stack
        gone = {new.urn: old for new, old in stack.matched if new.urn not in refreshed.resources}
        self._vanished = [old.full_address for old in gone.values()]
        planned = {each.urn: each for each in changes}
        earlier, self.findings = self.findings, {}
        for new in stack.declaration:
            if not new.custom or new.urn in gone:
                continue
            change, before = planned.pop(new.urn, None), earlier.get(new.urn)
            found = before.mismatches if before else []
            if is_object(new.type):  # The preview has compared the rest with what is live.
                found = [each for each in found if each.ours is ABSENT]
            if change and change.op != "create" and not new.is_provider:
                found = [*found, *_live_differences(new, refreshed.resources[new.urn])]
            self._note(new, change.op if change else "update", found, change)
        if planned:  # Replay and the engine disagree, so the checkpoint cannot be trusted.
            self._may_hold = False
            self._vanished += [f"The counterpart of {label(urn)}" for urn in planned]

    def _is_patched(self, new: Registration, mismatch: Mismatch) -> bool:
        """Return whether a patch covers a difference.

        A patch says what is live, where Nebari's state is behind.
        """
        overlays = (self._patches.get(each, {}) for each in new.labels)
        paths = [".".join(keys) for overlay in overlays for keys in patched_paths(overlay)]
        return any(f"{mismatch.path}.".startswith(f"{path}.") for path in paths)

    def _note(
        self,
        new: Registration,
        op: Op,
        mismatches: list[Mismatch] | None = None,
        change: Change | None = None,
    ) -> None:
        if op == "update" and not mismatches and not change:
            return
        finding = Finding(new, op, mismatches or [], change.fields if change else ())
        finding.reason = self._reason(finding)
        self.findings[new.urn] = finding

    def _reason(self, finding: Finding) -> str | None:
        new = finding.new
        if finding.op == "update" and is_provider(urn_type(new.urn)):
            return _PROVIDER
        if finding.op in ("create", "update") and kuberhealthy.is_part(new.urn):
            return _KUBERHEALTHY
        if finding.op == "create" and new in self.stack.outside_state and not new.protect:
            return _REMADE
        reasons = {reason_for(each, AT_CUTOVER) for each in finding.mismatches}
        roots = {each.path.partition(".")[0] for each in finding.mismatches}
        explained = reasons and None not in reasons
        if finding.op == "update" and explained and roots >= set(map(_root, finding.fields)):
            return " ".join(sorted(filter(None, reasons)))
        may_be_allowed = finding.op in ("update", "create") and not _touches_data(finding)
        return _ALLOWED if may_be_allowed and is_named(label(new.urn), self._allowed) else None


def _is_open(mismatch: Mismatch, config: Config) -> bool:
    """Return whether our side rests on a stage that is absent, or on a variable that is not set."""
    if config.unfilled and "checksum/" in mismatch.path:
        return True
    marks = [UNKNOWN, *filter(None, config.unfilled.values())]
    return any(mark in str(leaf) for leaf in leaves(mismatch.ours) for mark in marks)


def _replaces(new: Registration, mismatches: list[Mismatch]) -> bool:
    """Return whether the differences would replace a resource, by the table.

    A rehearsal asks the provider instead.
    """
    return any(
        is_replacing(
            new.type, each.path, *(None if it is ABSENT else it for it in (each.theirs, each.ours))
        )
        for each in mismatches
    )


def _live_differences(new: Registration, stored: Mapping[str, object]) -> list[Mismatch]:
    if new.type == RELEASE:  # Its live values were compared to begin with.
        return []
    if is_object(new.type):
        found = comparison.between(new, reveal(stored["inputs"]), new.plain)
    else:
        translation = row_for(new.type).translation
        live = "inputs" if translation and translation.refreshes_inputs else "outputs"
        found = comparison.bridged_differences(new, reveal(stored[live]))
    return [each for each in found if UNKNOWN not in leaves(each.ours)]


def _root(path: str) -> str:
    return re.split(r"[.\[]", path)[0]


def _touches_data(finding: Finding) -> bool:
    if finding.op == "create":
        return finding.new.protect and not finding.new.type.startswith(_STARTS_EMPTY)
    return finding.new.protect and finding.op != "update"


def _complaint(finding: Finding) -> str:
    if finding.op == "create":
        stand_in = " A new one would be empty." if finding.new.protect else ""
        return f"is declared by the config, but Nebari's state does not have it.{stand_in}"
    unexplained = [each for each in finding.mismatches if not reason_for(each, AT_CUTOVER)]
    paths = shown_paths(unexplained) or finding.fields
    where = f", in {some_of(paths)}" if paths else ""
    fate = "" if finding.op == "update" else f" It would be {finding.op}d."
    return f"differs from what runs{where}.{fate}"
