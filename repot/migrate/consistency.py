"""Whether some states and a config are all of one deployment, at one release of Nebari."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

from packaging.version import Version

from repot.errors import RepotError
from repot.migrate.provenance import (
    VERSION,
    WITH_OLD_MONITORING,
    Evidence,
    config_copy,
    evidence,
    release_number,
    ties,
)
from repot.model.nebari import EXTENSIONS, NEBARI_STAGES, STATE_STORE
from repot.model.values import item_at
from repot.tfstate.resources import LegacyState

_OLDEST, _NEWEST = Version("2024.7.1"), "2026.3.1"


def deployed_settings(states: Mapping[str, LegacyState]) -> dict[str, Any] | None:
    """Return the config as Nebari last deployed it, with its defaults and its secrets."""
    if EXTENSIONS in states and (copy := config_copy(states[EXTENSIONS])):
        return copy
    copy = config_copy(states[STATE_STORE]) if STATE_STORE in states else None
    if copy and all(each.agrees for each in _evidence(_later(states), copy)):
        return copy
    return None


def require_same(name: str, settings: Mapping[str, Any], states: Mapping[str, LegacyState]) -> None:
    """Raise unless the states and the config are of one deployment.

    `name` is the config file's, and `settings` is what it holds.
    """
    found = _evidence(_later(states), settings)
    if STATE_STORE in states:
        found += _unless_outvoted(_evidence([states[STATE_STORE]], settings), found)
    against: dict[str, Evidence] = {}
    for each in found:
        if not each.agrees:
            against.setdefault(each.key, each)
    version = against.pop(VERSION, None)
    # Early releases spelt providers otherwise, so their age is said before any other difference.
    if version and _is_too_old(version) and "project_name" not in against:
        raise RepotError(_route_from_old_release(name, version))
    if against:
        lines = "".join(f"\n  {_difference(each, settings)}" for each in against.values())
        raise RepotError(
            f"{name} and Nebari's states are not of the same deployment:{lines}\n"
            "Use the config that Nebari last deployed, with the states of that deployment."
            + _doubt_of_first_stage(states, against.values())
        )
    if version:
        raise RepotError(
            f"{name} is not the config that Nebari last deployed: {_difference(version, settings)} "
            "Go back to that config, or finish the upgrade with `nebari deploy` first."
            + _doubt_of_first_stage(states, [version])
        )
    _require_tied(_later(states))


def _later(states: Mapping[str, LegacyState]) -> list[LegacyState]:
    """Return the states after stage 01, the last first.

    Stage 08 has the whole config, and so the most exact words.
    """
    return [states[stage] for stage in reversed(NEBARI_STAGES[1:]) if stage in states]


def _evidence(states: Iterable[LegacyState], settings: Mapping[str, Any]) -> list[Evidence]:
    return [each for state in states for each in evidence(state, settings)]


def _unless_outvoted(first: list[Evidence], later: list[Evidence]) -> list[Evidence]:
    """Return stage 01's evidence where the other stages are silent.

    It is a local file, and often stale.
    """
    settled = {each.key for each in later}
    if any(not each.agrees and each.key in settled for each in first):
        return []
    return [each for each in first if each.key not in settled]


def _doubt_of_first_stage(states: Mapping[str, LegacyState], against: Iterable[Evidence]) -> str:
    if STATE_STORE in states and any(each.origin == states[STATE_STORE].origin for each in against):
        return f" If the state of {STATE_STORE} is stale, add that of {EXTENSIONS}, which prevails."
    return ""


def _difference(found: Evidence, settings: Mapping[str, Any]) -> str:
    ours = item_at(settings, *found.key.split("."))
    return f"`{found.key}` is {ours} in the config, but in {found.origin} it is {found.found}."


def _is_too_old(version: Evidence) -> bool:
    deployed = release_number(version.found)
    return deployed < _OLDEST if deployed else version.found == WITH_OLD_MONITORING


def _route_from_old_release(name: str, version: Evidence) -> str:
    return (
        f"repot adopts Nebari {_OLDEST} to {_NEWEST}, and {version.origin} is from "
        f"{version.found}. Set `{VERSION}` in {name} back to that release, install Nebari "
        f"{_OLDEST} (`pip install nebari=={_OLDEST}`), run `nebari upgrade -c {name}` and "
        f"`nebari deploy -c {name}`, and import again."
    )


def _require_tied(states: list[LegacyState]) -> None:
    for (one, ours), (other, theirs) in combinations([(each, ties(each)) for each in states], 2):
        for subject in sorted(ours.keys() & theirs.keys()):
            if ours[subject].isdisjoint(theirs[subject]):
                raise RepotError(
                    f"{other.origin} and {one.origin} name different {subject}, so they are not "
                    "of the same deployment, or Nebari's last deploy stopped between them. "
                    "Take every state from one deployment, after a deploy that finished."
                )
