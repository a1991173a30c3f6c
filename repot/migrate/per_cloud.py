"""What each cloud's rows say of a deployment as a whole."""

from collections.abc import Sequence
from typing import Any

from repot.config import Config
from repot.migrate.rows import contributions
from repot.migrate.tfstate.resources import LegacyResource


def kept_values(legacy: Sequence[LegacyResource]) -> dict[str, Any]:
    """Return the clouds' part of `Adoption.kept`: JSON data with no secret, from any stage."""
    return _from_rows("kept_values", legacy)


def looked_up_values(legacy: Sequence[LegacyResource]) -> dict[str, Any]:
    """Return the values for `Lock.looked_up`.

    A fresh look-up could name other zones, or a later version.
    """
    return _from_rows("looked_up_values", legacy)


def _from_rows(name: str, legacy: Sequence[LegacyResource]) -> dict[str, Any]:
    return {key: value for find in contributions(name) for key, value in find(legacy).items()}


def shifted(config: Config, legacy: Sequence[LegacyResource]) -> list[str]:
    """Return a sentence for each thing that Nebari would destroy or replace, given this config.

    Pass the config without looked-up values, as Nebari would read it.
    """
    return [sentence for find in contributions("shifted") for sentence in find(config, legacy)]


def skipped_because(old: LegacyResource) -> str | None:
    """Return why a resource that no stack takes needs none."""
    return next(filter(None, (find(old) for find in contributions("skipped_because"))), None)
