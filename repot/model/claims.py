"""Tells from an object's spec whether a controller will make volume claims for it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

# These are matched against keys in lower case with no underscores, since the SDK takes either.
_TEMPLATE = re.compile(r"volumeclaim(template|spec)s?$|pvctemplate$")
_SIZED = re.compile(r"storage|persisten")
_SIZES = ("size", "storagesize", "capacity")
_SCRATCH = ("ephemeral", "emptydir")

# The text of every such object has this pattern.
MENTIONS_STORAGE = r"[vV]olumeClaim(Template|Spec)|pvcTemplate|([sS]torage|ersisten\w+)\W*:"


def storage_requests(spec: Any, path: str = "spec") -> Iterator[str]:
    """Yield the path of each block that asks for lasting storage.

    That is a claim template, or a block of storage with a size, as CloudNativePG's is.
    """
    if isinstance(spec, Sequence) and not isinstance(spec, str):
        for position, item in enumerate(spec):
            name = item.get("name") if isinstance(item, Mapping) else None  # It may be an Output.
            yield from storage_requests(
                item, f"{path}[{name if isinstance(name, str) else position}]"
            )
    if not isinstance(spec, Mapping):
        return
    keys = {_plain(key) for key, value in spec.items() if value is not None}
    if keys.intersection(_SCRATCH) or spec.get("enabled") is False:
        return
    for key, value in spec.items():
        if _is_request(_plain(key), value):
            yield f"{path}.{key}"
        else:
            yield from storage_requests(value, f"{path}.{key}")


def _is_request(key: str, value: Any) -> bool:
    if _TEMPLATE.search(key):
        return value not in (None, [], {})
    if not (_SIZED.search(key) and isinstance(value, Mapping)):
        return False
    is_off = value.get("enabled") is False or value.get("type") == "ephemeral"
    return not is_off and any(_plain(each) in _SIZES for each in value)


def _plain(key: Any) -> str:
    return str(key).replace("_", "").lower()
