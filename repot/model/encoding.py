"""Text with the same bytes as Terraform's, so that checksums match and adopted pods stay up."""

import hashlib
import json
from typing import Any

# Go's encoder escapes these for HTML's sake.
_ESCAPES = {ord(character): f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"}


def terraform_json(value: Any) -> str:
    """Return what Terraform's `jsonencode` gives for plain data."""
    text = json.dumps(
        _whole_numbers(value), sort_keys=True, separators=(",", ":"), ensure_ascii=False
    )
    return text.translate(_ESCAPES)


def digest(value: Any) -> str:
    """Return Terraform's `sha256(jsonencode(value))` of plain data."""
    return hashlib.sha256(terraform_json(value).encode()).hexdigest()


def _whole_numbers(value: Any) -> Any:
    """Turn whole floats into integers. Terraform has one type of number, and writes 2.0 as 2."""
    if isinstance(value, dict):
        return {key: _whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
