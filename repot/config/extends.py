"""Merges a config over the files that it `extends`, and remembers where each key was written."""

import io
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import RoundTripRepresenter

from repot.config.base import Unquoted
from repot.config.document import Document, UnreadableError, parse_document, read_content
from repot.config.keys import KeyPath, dotted
from repot.config.problems import Problem
from repot.model.patches import is_position

EXTENDS = "extends"
ANCHORS_PREFIX = "x-"  # A top-level key that starts with it only holds YAML anchors.
MAX_BASES = 8


@dataclass(frozen=True)
class _Entry:
    """A value and its place. The items of a block or a list are entries too."""

    value: Any
    line: int | None
    file: str | None
    is_blank: bool = False


def read_merged(path: Path, content: bytes | str | None = None) -> Document:
    """Read a config with its bases merged in. `content` stands in for the file's own."""
    merged, seen = Document(), {os.path.realpath(path)}
    layers, name = [], None
    while True:
        try:
            document = parse_document(read_content(path) if content is None else content)
        except UnreadableError as error:
            error.problem = replace(error.problem, file=name)
            raise
        merged.errors += [replace(problem, file=name) for problem in document.errors]
        own = {key: it for key, it in document.data.items() if not is_directive(key)}
        layers.append(_entry(own, (), document, name))
        if EXTENDS not in document.data:
            break
        base = document.data[EXTENDS]
        if cause := _fault(base, path.parent, seen):
            unreadable = UnreadableError(cause)
            unreadable.problem = replace(document.problem((EXTENDS,), cause), file=name)
            raise unreadable
        path, content = path.parent / base, None
        name = os.path.normpath(Path(name or "").parent / base)
        seen.add(os.path.realpath(path))
        merged.bases.append(path)
    result = layers.pop()
    while layers:
        result = _over(result, layers.pop(), (), merged.errors)
    merged.data = _plain(result, (), merged)
    return merged


def is_directive(key: str) -> bool:
    """Return whether a top-level key is about the file, and so is no part of the config."""
    return key == EXTENDS or key.startswith(ANCHORS_PREFIX)


def as_one_file(document: Document) -> str:
    """Return merged data as YAML, with each number and boolean spelled as it was written."""

    class Representer(RoundTripRepresenter):
        pass

    def as_written(_: Any, scalar: Unquoted) -> ScalarNode:
        return ScalarNode(f"tag:yaml.org,2002:{type(scalar.value).__name__}", str(scalar))

    Representer.add_representer(Unquoted, as_written)
    writer, text = YAML(), io.StringIO()
    writer.Representer, writer.width = Representer, 2**30  # Folding can damage a text.
    writer.dump(document.data, text)
    return text.getvalue()


def _fault(base: Any, folder: Path, seen: set[str]) -> str | None:
    if not isinstance(base, str) or not base:
        return "must be the path of one file, such as base.yaml"
    if not os.path.isfile(folder / base):  # noqa: PTH113  Path's own raises on a long name.
        return "names no file; a relative path starts at the folder of the file that has it"
    if os.path.realpath(folder / base) in seen:
        return "leads back to a file that extends this one; remove it from one of them"
    if len(seen) > MAX_BASES:
        return f"makes a chain of more than {MAX_BASES} bases; merge some of them"
    return None


def _entry(value: Any, path: KeyPath, document: Document, file: str | None) -> _Entry:
    if isinstance(value, dict):
        value = {key: _entry(item, (*path, key), document, file) for key, item in value.items()}
    elif isinstance(value, list):
        value = [_entry(item, (*path, at), document, file) for at, item in enumerate(value)]
    return _Entry(value, document.lines.get(path), file, path in document.blank)


def _over(base: _Entry, own: _Entry, path: KeyPath, errors: list[Problem]) -> _Entry:
    """Return one entry over another, by the rules of `patches`.

    A key with nothing after it changes nothing, since its lines may just be commented out. What
    the base lacks is kept as it is written, so that a null in a patch still reaches its resource.
    """
    if own.is_blank:
        return base
    if not (isinstance(own.value, dict) and isinstance(base.value, dict | list)):
        return own
    is_list = isinstance(base.value, list)
    merged = {str(at): it for at, it in enumerate(base.value)} if is_list else dict(base.value)
    length = len(merged)
    for key, entry in sorted(own.value.items(), key=_by_position) if is_list else own.value.items():
        if key in merged and entry.value is None and not entry.is_blank:
            del merged[key]
        elif key in merged:
            merged[key] = _over(merged[key], entry, (*path, key), errors)
        elif not is_list or (key == str(length) and entry.value is not None):
            merged[key], length = entry, length + 1
        else:
            cause = (
                "is in a list of the base; give a whole list, or items by position, "
                f"where {length} adds one"
            )
            errors.append(Problem(dotted((*path, key)), entry.line, cause, entry.file))
    return replace(own, value=list(merged.values()) if is_list else merged)


def _by_position(item: tuple[str, _Entry]) -> int:
    return int(item[0]) if is_position(item[0]) else -1


def _plain(entry: _Entry, path: KeyPath, document: Document) -> Any:
    """Return an entry's data, and note the place of each key in the document."""
    if entry.line:
        document.lines[path] = entry.line
    if entry.file and path:
        document.files[path] = entry.file
    if isinstance(entry.value, dict):
        return {key: _plain(it, (*path, key), document) for key, it in entry.value.items()}
    if isinstance(entry.value, list):
        return [_plain(it, (*path, at), document) for at, it in enumerate(entry.value)]
    return entry.value
