"""What the API server and Helm refuse for its length, form or size.

The published schema lacks these, so they follow the validation in Kubernetes' and Helm's source.
"""

import gzip
import json
from collections.abc import Iterator
from typing import Any

from repot.model.limits import Limit, text_limits
from repot.model.properties import Properties

_RELEASE = "kubernetes:helm.sh/v3:Release"
_MEBIBYTE = 2**20
_WORD = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_LABEL = (63, _WORD, "lower-case letters, digits and '-'")
_SUBDOMAIN = (253, rf"{_WORD}(\.{_WORD})*", "lower-case letters, digits, '-' and '.'")
_SERVICE = (63, "[a-z]([-a-z0-9]*[a-z0-9])?", "lower-case letters, digits and '-', from a letter")
_LABEL_VALUE = (63, r"([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?", "letters, digits, '-', '_' and '.'")
_ANY_NAME = (253, "[^/%]+", "free of '/' and '%'")
# The controllers of the first two add eleven characters to make their own objects' names.
_NAMES = {
    "CronJob": (52, *_SUBDOMAIN[1:]),
    "StatefulSet": (52, *_LABEL[1:]),
    "Job": (63, *_SUBDOMAIN[1:]),
    "Namespace": _LABEL,
    "Service": _SERVICE,
    **dict.fromkeys(("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"), _ANY_NAME),
}
_OF_LABELS = ("labels", "matchLabels", "nodeSelector")
# The lists whose entries' names must each be one DNS label.
_OF_NAMES = {
    "containers": "container's name",
    "initContainers": "container's name",
    "services": "Service's name",
    "volumes": "volume's name",
}


def limits_of(type_: str, inputs: Properties) -> Iterator[Limit]:
    """Yield the limits on one object or Helm release."""
    if type_ == _RELEASE:
        yield from _of_release(inputs)
        return
    metadata, kind = inputs.get("metadata"), inputs.get("kind")
    if not isinstance(metadata, dict) or "kind" not in inputs:
        return
    if kind in _NAMES or "/v1:" in type_:
        yield from text_limits("name", metadata.get("name"), *_NAMES.get(str(kind), _SUBDOMAIN))
    if kind in ("ConfigMap", "Secret"):
        yield _size_limit("data", _data_size(inputs))
    elif kind != "CustomResourceDefinition":
        yield from _within(inputs)


def _of_release(inputs: Properties) -> Iterator[Limit]:
    yield from text_limits("name", inputs.get("name"), 53, *_SUBDOMAIN[1:])
    values = json.dumps(inputs.get("values") or {}).encode()
    # The hub's chart puts its values into a Secret. Helm's own record is packed, then in base64.
    is_copied = inputs.get("chart") == "jupyterhub"
    yield _size_limit("values", len(values) if is_copied else len(gzip.compress(values)) * 4 // 3)


def _size_limit(field: str, size: int) -> Limit:
    return Limit(field, size, "have at most 1 MiB", lambda it: it <= _MEBIBYTE)


def _data_size(inputs: Properties) -> int:
    encoded = ("binaryData", "data") if inputs["kind"] == "Secret" else ("binaryData",)
    size = 0
    for key in ("binaryData", "data", "stringData"):
        texts = inputs[key].values() if isinstance(inputs.get(key), dict) else ()
        length = sum(len(str(text).encode()) for text in texts)
        size += length * 3 // 4 if key in encoded else length
    return size


def _within(block: Any) -> Iterator[Limit]:
    if isinstance(block, list):
        for item in block:
            yield from _within(item)
    for key, value in block.items() if isinstance(block, dict) else ():
        if key in _OF_LABELS and isinstance(value, dict):
            for label, text in value.items():
                yield from text_limits(f"label {label}", text, *_LABEL_VALUE)
        elif key in _OF_NAMES and isinstance(value, list):
            for entry in (each for each in value if isinstance(each, dict)):
                yield from text_limits(_OF_NAMES[key], entry.get("name"), _LABEL[0])
        yield from _within(value)
