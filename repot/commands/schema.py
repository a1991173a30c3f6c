"""A JSON Schema of the config, for editors."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from repot.config.extends import ANCHORS_PREFIX, EXTENDS
from repot.config.plugin_registry import installed_plugins, load_failures
from repot.config.plugins import NEBARI_PLUGIN_KEYS
from repot.config.root import Config, with_sections

# Unquoted, `1.30` and `no` stay text where the key takes text.
_TEXT = {"type": ["string", "number", "boolean"]}


class _AsTyped(GenerateJsonSchema):
    """Allows the spellings that the config's own validators turn into the model's types."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return dict(_TEXT)

    def function_plain_schema(self, schema: Any) -> JsonSchemaValue:
        return {}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """Allow null for a key that has a default, since an empty key takes that."""
        given = super().default_schema(schema)
        default = {"default": given.pop("default")} if "default" in given else {}
        return {**self.get_union_of_schemas([given, {"type": "null"}]), **default}


def schema() -> dict[str, Any]:
    """Return the config's JSON Schema, with the installed plugins' blocks.

    It has keys and types, and `validate` checks the rest.
    """
    broken = dict(load_failures(installed_plugins()))
    model = with_sections(*sorted(installed_plugins().keys() - broken - set(Config.known_keys())))
    found = model.model_json_schema(schema_generator=_AsTyped)
    found["properties"] = {key: {} for key in NEBARI_PLUGIN_KEYS} | found["properties"]
    found["properties"][EXTENDS] = {"type": "string"}
    found["patternProperties"] = {f"^{ANCHORS_PREFIX}": {}}
    found |= {"if": {"required": [EXTENDS]}, "else": {"required": found.pop("required")}}
    parts = found["$defs"]
    for part in parts.values():
        part.pop("description", None)  # Docstrings speak to programmers.
        if "instance" in part.get("properties", ()):
            part["properties"]["instance"] = {"type": ["string", "array"]}
    parts["Taint"]["type"] = ["object", "string"]
    named = {"title": "repot's config", "description": "Nebari's nebari-config.yaml"}
    return {"$schema": _AsTyped.schema_dialect, **found, **named}
