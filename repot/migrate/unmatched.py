"""Sorts what Nebari's state has, and no stack takes, into skipped and unknown."""

from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from repot.config import Config
from repot.migrate.comparison import ABSENT, Mismatch
from repot.migrate.known_differences import BOOKKEEPING, reason_for
from repot.migrate.per_cloud import skipped_because
from repot.model.nebari import NEBARI_STAGES, REALM, SERVICES, STATE_STORE
from repot.tfstate.resources import LegacyResource


def is_named(name: str, patterns: Iterable[str]) -> bool:
    """Return whether a name matches a pattern.

    `*` is the only wildcard, since addresses have brackets of their own.
    """
    return any(fnmatchcase(name, each.replace("[", "[[]").replace("?", "[?]")) for each in patterns)


def reason_to_skip(
    old: LegacyResource,
    config: Config,
    present: Collection[str],
    leave_unmanaged: Collection[str],
) -> str | None:
    alone = Mismatch(old.address, "", old.attributes, ABSENT)
    if reason := reason_for(alone, BOOKKEEPING):
        return reason
    if old.stage == STATE_STORE:
        return "Nebari's own state store, which stays as it is."
    if old.stage in NEBARI_STAGES and (reason := skipped_because(old)):
        return reason
    if old.stage not in NEBARI_STAGES and config.leaves_unmanaged(old.stage):
        return f"Part of the plugin {old.stage}, which is left running."
    if old.stage == SERVICES and old.type.startswith("keycloak_") and REALM not in present:
        return f"It can be matched only together with the state {REALM}."
    if is_named(old.full_address, leave_unmanaged):
        return "You chose to leave it running, unmanaged."
    return None
