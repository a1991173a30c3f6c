"""Replays each stack with Nebari's IDs, and sets its resources beside Nebari's."""

import secrets
import string
import uuid
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from repot.config import Config
from repot.engine.declaration import Answers, Declaration, Registration
from repot.errors import RepotError
from repot.migrate.matching import LegacyAnswers, well_formed
from repot.migrate.releases import values_of
from repot.migrate.type_mapping import row_for
from repot.model.kuberhealthy import CHECK_TYPE
from repot.model.nebari import PLATFORM_STAGES, SOURCES
from repot.model.properties import UNKNOWN, Properties, leaves, secret
from repot.model.stages import STAGES, upstream
from repot.tfstate.resources import LegacyResource, LegacyState

Replay = Callable[[str, Mapping[str, Properties], Answers], Declaration]

_SPARE_PASSWORD = "keycloak-root-password"


@dataclass(frozen=True, kw_only=True)
class MappedStack:
    """One stack's declared resources, paired with Nebari's."""

    stage: str
    declaration: Declaration
    matched: list[tuple[Registration, LegacyResource]]
    outside_state: list[Registration]  # Nebari has them, or has no need of them.
    lacking: list[Registration]  # We declare them, and Nebari never made them.


class AdoptingAnswers(LegacyAnswers):
    """Answers with Nebari's IDs, and also for providers and for what is in no state of Nebari's."""

    def resource(self, new: Registration) -> tuple[str, Properties]:
        if new.is_provider:
            return provider_id(new.urn), dict(new.inputs)
        if self.match(new) is None and (found := _outside_state(new)):
            return found
        return super().resource(new)


def provider_id(urn: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, urn))


def platform_resources(
    states: Mapping[str, LegacyState], config: Config | None = None
) -> list[LegacyResource]:
    """Return the resources to import.

    Those of the state store are left out, as are a plugin's unless one in the config takes over
    from it.
    """
    is_adopted = config.adopts if config else PLATFORM_STAGES.__contains__
    return [old for stage in sorted(states) if is_adopted(stage) for old in states[stage].resources]


def stacks_for(present: Collection[str]) -> list[str]:
    """Return the stacks that take from these states of Nebari's, and those that they rest on."""
    taking = [stage for stage in STAGES if set(SOURCES[stage]) & set(present)]
    return [each for each in STAGES if any(each in (stage, *upstream(stage)) for stage in taking)]


def map_stacks(
    legacy: Sequence[LegacyResource], replay: Replay, stages: Sequence[str] = STAGES
) -> dict[str, MappedStack]:
    answers = AdoptingAnswers(legacy)
    outputs = {"identity": _first_root_password(legacy)}
    mapped = {}
    for stage in stages:
        try:
            declaration = replay(stage, outputs, answers)
        except RuntimeError:  # Its traceback may quote the values that it choked on.
            raise RepotError(
                f"The {stage} stack cannot be built from the values in Nebari's state, so one of "
                "them is missing or damaged. Run `nebari deploy` to refresh the state."
            ) from None
        outputs[stage] = declaration.exports
        pairs = answers.pair(declaration)
        alone = [new for new, old in pairs if old is None]
        mapped[stage] = MappedStack(
            stage=stage,
            declaration=declaration,
            matched=[(new, old) for new, old in pairs if old],
            outside_state=[new for new in alone if _outside_state(new)],
            lacking=[new for new in alone if not _outside_state(new)],
        )
    return mapped


def _outside_state(new: Registration) -> tuple[str, Properties] | None:
    if new.type == CHECK_TYPE:
        return "{namespace}/{name}".format(**new.plain["metadata"]), dict(new.inputs)
    if new.type.startswith("kubernetes:") or UNKNOWN in leaves(new.inputs):
        return None
    row = row_for(new.type)
    if new.name == _SPARE_PASSWORD:
        # Never used, since the password that Keycloak started with prevails.
        drawn = "".join(secrets.choice(string.ascii_letters) for _ in range(new.plain["length"]))
        minimums = dict.fromkeys(("minLower", "minNumeric", "minSpecial", "minUpper"), 0)
        return "none", {**row.defaults, **minimums, **new.plain, "result": drawn}
    return (row.outside_state(new.plain), new.plain) if row.outside_state else None


def _first_root_password(legacy: Sequence[LegacyResource]) -> dict[str, Any]:
    """Return the password that Keycloak's root first had.

    The config's may be another, or absent, and Keycloak restarts if its values change.
    """
    for old in legacy:
        with well_formed(old):
            if old.type == "helm_release" and old.attributes["name"] == "keycloak":
                password = values_of(old).get("initial_root_password")
                return {} if password is None else {"root_password": secret(password)}
    return {}
