"""Finds the import row of a Pulumi type, and reads one of Nebari's resources by it."""

from collections import ChainMap
from collections.abc import Mapping
from importlib import import_module

from repot.clouds.registry import IMPORT_RULES
from repot.config.plugin_registry import usable_plugins
from repot.errors import RepotError
from repot.migrate import generated, keycloak_rows
from repot.migrate.sdk_classes import convert
from repot.model.properties import Properties
from repot.tfstate.resources import LegacyResource
from repot.tfstate.rows import Row

ROWS = ChainMap(keycloak_rows.ROWS, generated.ROWS, *(dict(rules.rows) for rules in IMPORT_RULES))


def row_for(token: str) -> Row:
    """Return a type's row: repot's own, or else a plugin's."""
    if token in ROWS:
        return ROWS[token]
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
