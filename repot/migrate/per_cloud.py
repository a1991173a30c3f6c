"""What the clouds' import rules say of a deployment as a whole."""

from typing import Any

from repot.clouds.import_rules import Legacy
from repot.clouds.registry import IMPORT_RULES
from repot.config import Config
from repot.tfstate.resources import LegacyResource


def cloud_quirks(legacy: Legacy) -> dict[str, Any]:
    """Return the clouds' part of `Adoption.kept`."""
    found: dict[str, Any] = {}
    for rules in IMPORT_RULES:
        found |= rules.quirks(legacy)
    return found


def looked_up_values(legacy: Legacy) -> dict[str, Any]:
    """Return the values for `Lock.looked_up`."""
    found: dict[str, Any] = {}
    for rules in IMPORT_RULES:
        found |= rules.looked_up(legacy)
    return found


def shifted(config: Config, legacy: Legacy) -> list[str]:
    """Return a sentence for each thing that Nebari would destroy or replace, given this config.

    Pass the config without looked-up values, as Nebari would read it.
    """
    sentences: list[str] = []
    for rules in IMPORT_RULES:
        sentences += rules.shifted(config, legacy)
    return sentences


def skipped_because(old: LegacyResource) -> str | None:
    """Return why a resource that no stack takes needs none."""
    return next(filter(None, (rules.skipped_because(old) for rules in IMPORT_RULES)), None)
