"""Finds the config keys behind a step, by replaying with each one put back as it was."""

import copy
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, reduce
from operator import getitem
from typing import Any

from repot.config import Config
from repot.engine.declaration import Declaration, StoredAnswers
from repot.engine.replay import Replayer
from repot.errors import RepotError
from repot.guard.plan import Step
from repot.model.properties import Properties
from repot.model.stages import SERVICES_ONLY_KEYS, split_stack_name, upstream
from repot.state.stack_state import StackState

_ABSENT = object()
Key = tuple[str, ...]
# The configs that a stage may have been applied with, the likeliest first.
Former = Callable[[str], Iterable[Properties]]


def with_keys(
    steps: Sequence[Step],
    config: Config,
    states: Mapping[str, StackState],
    replayer: Replayer,
    former: Former,
) -> list[Step]:
    replays = _Replays(config.revealed(), states, replayer)
    causes: dict[str, tuple[str, ...]] = {}
    for stack in dict.fromkeys(step.stack for step in steps):
        stage = split_stack_name(stack)[1]
        # A replay knows each resource by its URN in state, as the state's own links do.
        urns = [step.stored_urn for step in steps if step.stack == stack]
        sources = {it.stored_urn: _sources(it, states[stage]) for it in steps if it.stack == stack}
        for applied in former(stage):
            causes |= replays.causes(stage, applied, [u for u in urns if u not in causes], sources)
            causes |= _inherited(urns, causes, states[stage])
            if all(urn in causes for urn in urns):
                break
    return [replace(step, keys=causes.get(step.stored_urn, ())) for step in steps]


class _Replays:
    def __init__(
        self, now: Properties, states: Mapping[str, StackState], replayer: Replayer
    ) -> None:
        self._now, self._states, self._replayer = now, states, replayer
        self._declared = cache(self._replay)

    def causes(
        self,
        stage: str,
        applied: Properties,
        urns: Sequence[str],
        sources: Mapping[str, Sequence[str]],
    ) -> dict[str, tuple[str, ...]]:
        edits = [
            (key, was)
            for key, was in _changes((), applied, self._now)
            if stage == "services" or key[0] not in SERVICES_ONLY_KEYS
        ]
        shaping: dict[str, list[str]] = {urn: [] for urn in urns}
        touching: dict[str, list[str]] = {urn: [] for urn in urns}
        untried: list[str] = []
        for key, was in edits:
            name = _dotted(key, _value(self._now, key) if was is _ABSENT else was)
            try:
                configured = self._resources(stage, self._now, key)
                without = self._without(stage, key, was, applied)
            except RepotError:
                untried.append(name)
                continue
            for urn in urns:
                one, other = without.get(urn), configured.get(urn)
                if any(without.get(each) != configured.get(each) for each in sources[urn]):
                    shaping[urn].append(name)
                elif one != other:
                    touching[urn].append(name)
                    if not (one and other) or one[1] != other[1]:
                        shaping[urn].append(name)
        # A key that drops or replaces a resource outweighs those that merely edit it.
        # With no such key, the cause is among the edits that could not be replayed.
        found = {urn: tuple(shaping[urn] or touching[urn] or untried) for urn in urns}
        return {urn: keys for urn, keys in found.items() if keys}

    def _without(self, stage: str, key: Key, was: Any, applied: Properties) -> Properties:
        """Return a stack's resources with one key put back as it was.

        Alone, the old value may not fit with the other new ones. Nebari's may not fit at all.
        """
        with suppress(RepotError):
            return self._resources(stage, _put_back(self._now, key, was), key)
        block = applied.get(key[0], _ABSENT)
        return self._resources(stage, _put_back(self._now, key[:1], block), key)

    def _resources(self, stage: str, document: Properties, edited: Key) -> Properties:
        earlier = self._now if edited[0] in SERVICES_ONLY_KEYS else document
        declared = self._declared(stage, _text(document), _text(earlier))
        stored = self._states[stage].resources
        return {each.urn_in(stored): (each.plain, each.replacement_trigger) for each in declared}

    def _replay(self, stage: str, config: bytes, earlier: bytes) -> Declaration:
        """Replay a stack with one config, and the stages before it with the config `earlier`."""
        outputs = {each: self._declared(each, earlier, earlier).exports for each in upstream(stage)}
        state = self._states[stage]
        return self._replayer.stack(
            stage, {**outputs, stage: state.outputs}, StoredAnswers(state), config
        )


def _sources(step: Step, state: StackState) -> list[str]:
    """Return what an update's changed fields come from, such as a node group's launch template.

    A replay answers with their stored outputs, and so shows no change in the step's own resource.
    """
    stored = state.resources.get(step.stored_urn)
    linked = (stored.get("propertyDependencies") if stored else None) or {}
    changed = {re.split(r"[.\[]", each)[0] for each in step.fields} if step.op == "update" else ()
    # A Kubernetes object has all its links under one field, which would say nothing.
    is_object = step.type.startswith("kubernetes:")
    return [] if is_object else [urn for each in changed for urn in linked.get(each) or ()]


def _inherited(
    urns: Sequence[str], causes: Mapping[str, tuple[str, ...]], state: StackState
) -> dict[str, tuple[str, ...]]:
    """Give resources the keys behind what they depend on.

    A volume is replaced because its file system is, which a replay cannot show.
    """
    found: dict[str, tuple[str, ...]] = {}
    for urn, stored in state.resources.items():  # Each comes after what it depends on.
        known = {**causes, **found}
        keys = [key for each in stored.get("dependencies") or () for key in known.get(each, ())]
        if keys and urn not in causes:
            found[urn] = tuple(dict.fromkeys(keys))
    return {urn: found[urn] for urn in urns if urn in found}


def _text(document: Properties) -> bytes:
    return json.dumps(document, ensure_ascii=False).encode()


def _changes(key: Key, was: Any, now: Any) -> Iterator[tuple[Key, Any]]:
    if isinstance(was, dict) and isinstance(now, dict):
        for name in was | now:
            yield from _changes((*key, name), was.get(name, _ABSENT), now.get(name, _ABSENT))
    elif was != now:
        yield key, was


def _value(document: Properties, key: Key) -> Any:
    return reduce(getitem, key, document)


def _dotted(key: Key, block: Any) -> str:
    """Return a key in dotted form.

    A block that was added or removed for the sake of one key goes by that key.
    """
    while isinstance(block, dict) and len(block) == 1:
        ((name, block),) = block.items()
        key = (*key, name)
    return ".".join(key)


def _put_back(document: Properties, key: Key, value: Any) -> Properties:
    edited = copy.deepcopy(document)
    block = _value(edited, key[:-1])
    if value is _ABSENT:
        del block[key[-1]]
    else:
        block[key[-1]] = value
    return edited
