"""Paths into config data, and what the model expects at each."""

from collections.abc import Iterator
from functools import reduce
from operator import getitem
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from repot.config.base import Section
from repot.config.plugin_registry import installed_plugins

KeyPath = tuple[str | int, ...]


def dotted(path: KeyPath) -> str:
    return ".".join(map(str, path))


def is_within(path: KeyPath, outer: KeyPath) -> bool:
    return path[: len(outer)] == outer


def block_of(data: Any, path: KeyPath) -> Any:
    """Return the mapping or list that holds the path's last key."""
    return reduce(getitem, path[:-1], data)


def children(data: Any) -> list[tuple[str | int, Any]]:
    if isinstance(data, dict):
        return list(data.items())
    return list(enumerate(data)) if isinstance(data, list) else []


def leaves(data: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if not isinstance(data, dict | list):
        yield path, data
    for key, child in children(data):
        yield from leaves(child, (*path, key))


def select(data: Any, pattern: str, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Find the values at a dotted key, in which `*` stands for any key or position."""
    if not pattern:
        yield path, data
        return
    first, _, rest = pattern.partition(".")
    for key, child in children(data):
        if first in ("*", str(key)):
            yield from select(child, rest, (*path, key))


def bare_type(annotation: Any) -> Any:
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return bare_type(next(arg for arg in get_args(annotation) if arg is not NoneType))
    return annotation


def section_of(annotation: Any) -> type[Section] | None:
    is_class = isinstance(annotation, type) and get_origin(annotation) is None
    return annotation if is_class and issubclass(annotation, Section) else None


def _descend(root: type[Section], path: KeyPath) -> tuple[Any, FieldInfo | None]:
    kind: Any = root
    field = None
    if path and path[0] not in root.known_keys() and path[0] in installed_plugins():
        kind, path = installed_plugins()[str(path[0])].section, path[1:]
    for key in path:
        if section := section_of(kind):
            fields = {info.alias or name: info for name, info in section.model_fields.items()}
            field = fields.get(str(key))
            kind = bare_type(field.annotation) if field else None
        else:
            field = None
            kind = bare_type(get_args(kind)[-1]) if get_origin(kind) in (list, dict) else None
    return kind, field


def type_at(root: type[Section], path: KeyPath) -> Any:
    """Return the type that the model wants there: `Any` or None where it does not say."""
    return _descend(root, path)[0]


def default_at(root: type[Section], path: KeyPath) -> Any:
    """Return a key's default as plain data, or None if it has none."""
    field = _descend(root, path)[1]
    if field is None or field.is_required():
        return None
    return to_jsonable_python(field.get_default(call_default_factory=True), by_alias=True)
