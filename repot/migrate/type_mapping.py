"""Rows: which of Nebari's resources each Pulumi type stands for, and how to read it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any

from repot.config.plugin_registry import usable_plugins
from repot.errors import RepotError
from repot.migrate.sdk_classes import convert
from repot.migrate.tfstate.resources import LegacyResource
from repot.model.properties import Properties, package_of

_ROWS = "repot.migrate.rows."


@dataclass(frozen=True)
class Translation:
    """How to read Nebari's resources for a Pulumi provider that does not wrap the Terraform one."""

    # What that provider would hold, had it made the resource. Those that are also inputs are
    # compared with ours.
    outputs: Callable[[LegacyResource], Properties]
    id: Callable[[LegacyResource], str] | None = None  # Nebari's own, unless given.
    # From our inputs, what the provider keeps among the outputs for its own use.
    private: Callable[[Properties], Properties] | None = None
    # Its refresh applies to the inputs whatever differs between the stored and the live outputs.
    refreshes_inputs: bool = False


@dataclass(frozen=True)
class Row:
    """All fields are in Pulumi's spelling, dotted where they are nested."""

    terraform: str
    identity: Sequence[str]  # The fields that say which real thing this is.
    # What state holds although Nebari never set it: the service's choices, and provider defaults.
    computed: Sequence[str] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)
    # A prefix that the provider demands of a field, and leaves out of state.
    stored_without: Mapping[str, str] = field(default_factory=dict)
    # Outputs that an older provider's state lacks, and that no API reports.
    assumed: Mapping[str, Any] = field(default_factory=dict)
    # For what Nebari's CLI made outside state: its ID, from our inputs. A refresh verifies it.
    outside_state: Callable[[Mapping[str, Any]], str] | None = None
    schema_version: int = 0  # Of a resource that is in no state of Nebari's.
    translation: Translation | None = None


def rows_of(token: str) -> ModuleType:
    return import_module(f"{_ROWS}{package_of(token).replace('-', '_')}")


def row_for(token: str) -> Row:
    """Return a type's row: repot's own, or else a plugin's."""
    try:
        own: Mapping[str, Row] = rows_of(token).ROWS
    except ModuleNotFoundError as error:
        if not str(error.name).startswith(_ROWS):
            raise
        own = {}
    if token in own:
        return own[token]
    for module in filter(None, (each.rows for each in usable_plugins())):
        theirs: Mapping[str, Row] = import_module(module).ROWS
        if token in theirs:
            return theirs[token]
    raise RepotError(
        f"repot cannot tell which existing resource a {token} stands for. The plugin that "
        "declares one must give an import row for that type."
    )


def legacy_outputs(old: LegacyResource, token: str) -> Properties:
    translation = row_for(token).translation
    return translation.outputs(old) if translation else convert(old.attributes, token)


def legacy_id(old: LegacyResource, token: str) -> str:
    translation = row_for(token).translation
    found = translation.id(old) if translation and translation.id else old.attributes["id"]
    if not isinstance(found, str) or not found:
        raise TypeError
    return found
