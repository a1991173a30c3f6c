"""The guard for Helm releases, whose previews show no manifest."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from repot.clients.kubernetes.helm import Release, flattened
from repot.commands.recover.stuck_releases import is_overlooked
from repot.deployment.deployment import Deployment
from repot.deployment.helm_releases import Installed, basis, held_by, stored_releases
from repot.engine.declaration import Declaration
from repot.engine.helm_template import Rendered, render
from repot.engine.preview import Change
from repot.errors import EngineError, RepotError
from repot.guard.helm import (
    MAKES_CLAIMS,
    Holdings,
    UnforeseeableError,
    as_upgraded,
    described,
    harms,
    holdings,
)
from repot.guard.plan import FATES, Fate, Refusal
from repot.model.properties import Properties, urn_name


@dataclass(frozen=True)
class _Update:
    urn: str  # In state.
    current: Release
    held: Holdings


def chart_losses(
    deployment: Deployment,
    stage: str,
    changes: Sequence[Change],
    declared: Callable[[], Declaration],
) -> list[Refusal]:
    """Return what these changes would lose inside Helm releases, and their claims that are gone."""
    try:
        return list(_Judge(deployment, stage).losses(changes, declared))
    except RepotError as error:  # As such, it does not block a repair in an earlier stack.
        name = deployment.backend.name(stage)
        raise EngineError(f"The Helm releases of {name} could not be checked: {error}") from None


def missing_chart_claims(deployment: Deployment, stage: str) -> list[Refusal]:
    """Return a refusal for each release with a claim that is gone, which Helm would make empty."""
    judge, releases = _Judge(deployment, stage), stored_releases(deployment.backend.states[stage])
    return [found for urn, inputs in releases.items() for found in judge.missing(urn, inputs)]


class _Judge:
    def __init__(self, deployment: Deployment, stage: str) -> None:
        self._deployment, self._stage = deployment, stage
        self._state, self._installed = deployment.backend.states[stage], Installed(deployment)

    def losses(
        self, changes: Sequence[Change], declared: Callable[[], Declaration]
    ) -> Iterator[Refusal]:
        planned = {change.was or change.urn: change for change in changes}
        updates: dict[str, _Update] = {}
        for urn, inputs in stored_releases(self._state).items():
            if not (history := self._installed.history(inputs)):
                continue
            change, current = planned.get(urn), basis(history)
            if change and change.op in FATES:
                held = held_by(current) | held_by(history[0])
                if held and urn not in self._state.data:  # Those are refused in any case.
                    yield self._refusal(urn, held, FATES[change.op])
                continue
            yield from self.missing(urn, inputs)
            if change and (held := held_by(current)):
                updates[change.urn] = _Update(urn, current, held)
            elif not change and is_overlooked(history[0]):
                advice = f"The Helm release {current.name} has failed. Run `repot recover`."
                self._deployment.say("warning", self._stage, advice)
        if updates:
            for urn, rendered in self._rendered(updates, declared()).items():
                yield from self._verdict(updates[urn], rendered)

    def missing(self, urn: str, inputs: Properties) -> Iterator[Refusal]:
        history = self._installed.history(inputs)
        if gone := [name for _, _, name in self._installed.missing_claims(history)]:
            detail = f"Its claim {', '.join(gone)} is gone, or is being deleted."
            yield self._refusal(
                urn, held_by(basis(history), MAKES_CLAIMS), "missing", detail=detail
            )

    def _rendered(self, updates: Mapping[str, _Update], now: Declaration) -> dict[str, Rendered]:
        found: dict[str, Rendered] = dict.fromkeys(updates, "a replay does not declare it")
        inputs: dict[str, Properties] = {}
        version = ""
        for each in (each for each in now if each.urn in updates):
            try:
                inputs[each.urn] = as_upgraded(each.plain, updates[each.urn].current.values)
                version = each.version
            except UnforeseeableError as error:
                found[each.urn] = str(error)
        return found | (render(inputs, version, *self._installed.access) if inputs else {})

    def _verdict(self, update: _Update, rendered: Rendered) -> Iterator[Refusal]:
        urn, held = update.urn, update.held
        if isinstance(rendered, str):
            cause = " ".join(self._deployment.backend.redact(rendered).split()).rstrip(".")
            detail = f"That is assumed, since its update could not be rendered: {cause}."
            yield self._refusal(urn, held, "emptied", detail=detail)
            return
        after = holdings(flattened(rendered), update.current.namespace)
        try:
            found = list(harms(held, after, self._installed.live(held)))
        except (ValueError, TypeError):
            yield from self._verdict(update, "a size or a number of replicas is not a number")
            return
        for shrinks in (False, True):
            if said := "; ".join(each.what for each in found if each.shrinks == shrinks):
                detail = f"{said[0].upper()}{said[1:]}."
                if shrinks:
                    yield self._refusal(urn, held, "shrunk", kind="fixed", detail=detail)
                else:
                    yield self._refusal(urn, held, "emptied", detail=detail)

    def _refusal(self, urn: str, held: Holdings, fate: Fate, **more: Any) -> Refusal:
        holds = self._state.data.get(urn) or described(held)
        return Refusal(label=urn_name(urn), holds=holds, urn=urn, fate=fate, **more)
