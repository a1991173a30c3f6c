"""What matters about a new resource, such as a node group's machines or a disk's size."""

import re
from collections import ChainMap
from collections.abc import Mapping
from typing import Any

from repot.model.clouds.registry import PACKAGES
from repot.model.properties import UNKNOWN, is_secret

# For each type, clauses with the dotted paths of inputs in braces.
SUMMARIES: Mapping[str, tuple[str, ...]] = {
    "kubernetes:core/v1:PersistentVolumeClaim": ("{spec.resources.requests.storage}",),
    "kubernetes:helm.sh/v3:Release": ("version {version}", "{values.persistence.size} disk"),
    **ChainMap(*(dict(package.summaries) for package in PACKAGES)),
}
_PATH = re.compile(r"\{(.*?)\}")


def summary_of(type_: str, inputs: Mapping[str, Any]) -> str:
    """Return the clauses whose inputs are all set, known and not secret."""
    if type_ == "kubernetes:core/v1:Service" and _text(inputs, "spec.type") == "LoadBalancer":
        return "a load balancer"
    clauses = [
        _PATH.sub(lambda found: _text(inputs, found[1]), clause)
        for clause in SUMMARIES.get(type_, ())
        if all(_text(inputs, path) for path in _PATH.findall(clause))
    ]
    return ", ".join(clauses)


def _text(value: Any, path: str) -> str:
    if isinstance(value, list):
        return " or ".join(filter(None, (_text(item, path) for item in value)))
    if is_secret(value) or value == UNKNOWN or value is None:
        return ""
    if not path:
        return str(value)
    key, _, rest = path.partition(".")
    return _text(value.get(key), rest) if isinstance(value, Mapping) else ""
