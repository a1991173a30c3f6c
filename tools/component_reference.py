"""Writes the reference page of `repot.components` from its classes and their docstrings."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass
from itertools import pairwise
from typing import Any

from repot import components
from repot.components import kit

_AREAS = {
    "cluster": "Clusters",
    "addons": "Addons",
    "ingress": "Ingress",
    "storage": "Storage",
    "identity": "Identity",
    "services": "Services",
    "providers": "Providers",
    "kit": "The kit",
}


@dataclass(frozen=True)
class Attribute:
    """An annotated attribute of a class, as its source spells it."""

    type: str
    default: str | None
    doc: str


def public_objects() -> dict[str, Any]:
    """Return the classes and functions that `repot.components` and its kit export, by name."""
    found = {name: getattr(it, name) for it in (components, kit) for name in it.__all__}
    return {
        name: thing
        for name, thing in found.items()
        if (inspect.isclass(thing) or inspect.isfunction(thing))
        and thing.__module__.startswith("repot.")
    }


def attributes(kind: type) -> dict[str, Attribute]:
    """Return a class's public attributes, with those that it inherits from repot's classes."""
    found: dict[str, Attribute] = {}
    for ancestor in (it for it in kind.__mro__ if it.__module__.startswith("repot.")):
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(ancestor))).body
        assert isinstance(definition, ast.ClassDef)
        body = [
            part for it in definition.body for part in (it.body if type(it) is ast.If else [it])
        ]
        for statement, following in pairwise([*body, ast.Pass()]):
            if isinstance(statement, ast.AnnAssign):
                text = following.value if isinstance(following, ast.Expr) else None
                doc = " ".join(str(text.value).split()) if isinstance(text, ast.Constant) else ""
                default = ast.unparse(statement.value) if statement.value else None
                attribute = Attribute(ast.unparse(statement.annotation), default, doc)
                found.setdefault(ast.unparse(statement.target), attribute)
    return {name: attribute for name, attribute in found.items() if not name.startswith("_")}


def page(notice: str) -> Iterator[str]:
    yield f"# Components\n\n{notice} [Using the components](../components.md) explains them."
    yield "\nEach component takes `(name, args, opts)`. An `Input` is a plain value or an Output."
    for area, title in _AREAS.items():
        yield f"\n## {title}"
        if area == "kit":
            yield "\nThese are in `repot.components.kit`, for plugins and components of your own."
        for name, thing in sorted(public_objects().items()):
            if (
                thing.__module__.split(".")[2] if ".components." in thing.__module__ else "kit"
            ) == area:
                yield from _entry(name, thing)


def _entry(name: str, thing: Any) -> Iterator[str]:
    yield f"\n### `{name}`\n"
    if inspect.isfunction(thing):
        yield f"`{name}({', '.join(inspect.signature(thing).parameters)})`\n"
    yield inspect.cleandoc(thing.__doc__)
    rows = attributes(thing) if inspect.isclass(thing) else {}
    if rows and is_dataclass(thing):
        yield "\n| Field | Type | Default | Meaning |\n|---|---|---|---|"
        for field, it in rows.items():
            yield f"| `{field}` | {_code(it.type)} | {_default(it.default)} | {it.doc} |"
    elif rows:
        yield "\n| Attribute | Type | Meaning |\n|---|---|---|"
        yield from (f"| `{field}` | {_code(it.type)} | {it.doc} |" for field, it in rows.items())


def _code(source: str) -> str:
    return "`" + source.replace("pulumi.", "").replace("|", r"\|").replace("'", '"') + "`"


def _default(source: str | None) -> str:
    if source is None:
        return "required"
    source = re.sub(r"field\(default_factory=(.*)\)", r"\1()", source).replace("dict()", "{}")
    source = re.sub(r"field\(default=(\w+).*", r"\1", source)
    is_public = re.fullmatch(r"[A-Z][a-z][\w.]*(\(\))?|[^A-Za-z_].*", source)
    return _code(source) if is_public else "see the meaning"
