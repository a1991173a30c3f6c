"""Builders for the schemas of custom resources."""

from collections.abc import Sequence
from typing import Any

Schema = dict[str, Any]

STRING: Schema = {"type": "string"}
INTEGER: Schema = {"type": "integer"}
BOOLEAN: Schema = {"type": "boolean"}
STRINGS: Schema = {"type": "array", "items": STRING}
STRING_MAP: Schema = {"type": "object", "additionalProperties": STRING}


def record(*, required: Sequence[str] = (), **fields: Schema) -> Schema:
    return {
        "type": "object",
        **({"properties": fields} if fields else {}),
        **({"required": list(required)} if required else {}),
    }


def records(*, required: Sequence[str] = (), **fields: Schema) -> Schema:
    return {"type": "array", "items": record(required=required, **fields)}


def one_of(*choices: str) -> Schema:
    return STRING | {"enum": list(choices)}


def integer_or_string(pattern: str) -> Schema:
    # Kubernetes' spelling passes through the SDK. Its own, with underscores, would stay in the
    # declared inputs and never equal a live object.
    return {"x-kubernetes-int-or-string": True, "pattern": pattern}


def all_of_type(schema: Schema, *names: str) -> dict[str, Any]:
    """Return several fields of one type, to unpack into a record."""
    return dict.fromkeys(names, schema)
