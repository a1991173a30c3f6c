"""Reads Nebari's resources on AWS, of which any attribute may be missing or damaged."""

from collections.abc import Sequence
from ipaddress import IPv4Network
from typing import Any, TypeVar

from repot.errors import RepotError
from repot.migrate.tfstate.resources import LegacyResource

T = TypeVar("T")

# Not a plugin's, which may have roles or a network of its own.
_STAGES = ("", "02-infrastructure", "03-kubernetes-initialize")


def of_type(legacy: Sequence[LegacyResource], type_: str) -> list[LegacyResource]:
    return [old for old in legacy if old.managed and old.type == type_ and old.stage in _STAGES]


def read(old: LegacyResource, path: str, kind: type[T]) -> T:
    """Return the attribute, or an empty one if it is unset. A block counts as its first item."""
    value: Any = old.attributes
    for key in path.split("."):
        block = value[0] if isinstance(value, list) and value else value
        if block and not isinstance(block, dict):
            raise damaged(old, path)
        value = block.get(key) if block else None
    if value is not None and not isinstance(value, kind):
        raise damaged(old, path)
    return kind() if value is None else value


def items(old: LegacyResource, path: str, kind: type[T]) -> list[T]:
    found = read(old, path, list)
    if not all(isinstance(item, kind) for item in found):
        raise damaged(old, path)
    return found


def damaged(old: LegacyResource, path: str) -> RepotError:
    return RepotError(
        f"In Nebari's state, `{path}` of {old.full_address or old.address} is damaged. "
        "Restore an earlier version of that state."
    )


def subnets(legacy: Sequence[LegacyResource]) -> list[LegacyResource]:
    """Return the subnets in Nebari's order, which gave each its range."""

    def addresses(old: LegacyResource) -> IPv4Network:
        try:
            return IPv4Network(read(old, "cidr_block", str))
        except ValueError:
            raise damaged(old, "cidr_block") from None

    return sorted(of_type(legacy, "aws_subnet"), key=addresses)


def zones(legacy: Sequence[LegacyResource]) -> list[str]:
    return [read(old, "availability_zone", str) for old in subnets(legacy)]
