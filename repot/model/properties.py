"""Resource properties as Pulumi's engine spells them: JSON with marks for secret and unknown."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from repot.redaction import MASK

Properties = dict[str, Any]

UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
SECRET_MARK = {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270"}
UNKNOWN_SHOWN_AS = "[unknown]"


def secret(value: Any) -> Properties:
    return SECRET_MARK | {"value": reveal(value)}


def is_secret(value: Any) -> bool:
    return isinstance(value, dict) and SECRET_MARK.items() <= value.items()


def map_secrets(value: Any, convert: Callable[[Properties], Any]) -> Any:
    """Replace each outermost secret, given with its mark, by what `convert` makes of it."""
    if is_secret(value):
        return convert(value)
    if isinstance(value, dict):
        return {key: map_secrets(item, convert) for key, item in value.items()}
    if isinstance(value, list):
        return [map_secrets(item, convert) for item in value]
    return value


def map_leaves(value: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: map_leaves(item, convert) for key, item in value.items()}
    if isinstance(value, list):
        return [map_leaves(item, convert) for item in value]
    return convert(value)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def reveal(value: Any) -> Any:
    return map_secrets(value, lambda marked: reveal(marked.get("value")))


def mask(value: Any) -> Any:
    """Return the value as people may see it. A secret keeps its keys and loses every leaf."""
    hidden = map_secrets(value, lambda marked: map_leaves(reveal(marked), lambda _: MASK))
    return map_leaves(hidden, lambda leaf: UNKNOWN_SHOWN_AS if leaf == UNKNOWN else leaf)


def is_within_component(urn: str, component_type: str) -> bool:
    """Return whether a resource has an ancestor of this type, at any depth."""
    return component_type in urn.split("::")[2].split("$")[:-1]


def urn_name(urn: str) -> str:
    return urn.split("::", 3)[3]


def urn_type(urn: str) -> str:
    return urn.split("::", 3)[2].rpartition("$")[2]


def label(urn: str) -> str:
    return label_of(urn_type(urn), urn_name(urn))


def label_of(type_: str, name: str) -> str:
    """Return what reports and `patches` call a resource, such as Deployment/traefik."""
    return f"{short_type(type_)}/{name}"


def is_provider(type_: str) -> bool:
    return type_.startswith("pulumi:providers:")


def short_type(type_: str) -> str:
    return "Provider" if is_provider(type_) else type_.rpartition(":")[2]


def some_of(paths: Sequence[str], most: int = 6) -> str:
    more = f" and {len(paths) - most} more" if len(paths) > most else ""
    return ", ".join(paths[:most]) + more


def package_of(type_: str) -> str:
    """Return the Pulumi package of a resource type, such as "aws"."""
    return type_.partition(":")[0]
