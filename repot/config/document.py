"""Reads a YAML file into plain data, keeping each key's line and each scalar's spelling."""

import math
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError
from yaml import YAMLError as QuickParserError

from repot.config.base import Unquoted
from repot.config.keys import KeyPath, dotted
from repot.config.limits import MAX_DEPTH, MAX_VALUES, MIB, line_past_limits
from repot.config.problems import Problem

# The resolved config goes into one Kubernetes Secret, which holds no more than this.
MAX_BYTES = MIB

_TAG = "tag:yaml.org,2002:"
_QUOTE_IT = "if this is text, put it in quotes"
_TOO_DEEP = f"nests more than {MAX_DEPTH} levels deep, or has an alias within its own anchor"


class UnreadableError(Exception):
    """The file gives no data to check."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.problem = Problem("", line, message)


@dataclass
class Document:
    """A YAML file's data, with the place of each key."""

    data: dict[str, Any] = field(default_factory=dict, repr=False)
    lines: dict[KeyPath, int] = field(default_factory=dict)
    offsets: dict[KeyPath, int] = field(default_factory=dict)  # Of keys, in characters.
    errors: list[Problem] = field(default_factory=list)
    blank: set[KeyPath] = field(default_factory=set)  # The keys with nothing after their colon.
    files: dict[KeyPath, str] = field(default_factory=dict)  # Of the keys that a base gave.
    bases: list[Path] = field(default_factory=list)  # The files that it extends, nearest first.

    def line_of(self, path: KeyPath) -> int | None:
        """Return a key's line, or that of its block if it is not in the file."""
        return self.lines.get(self._nearest(path))

    def problem(self, path: KeyPath, message: str, key: str | None = None) -> Problem:
        """Return a problem with a key, at its own file and line."""
        shown = dotted(path) if key is None else key
        return Problem(shown, self.line_of(path), message, self.files.get(self._nearest(path)))

    def _nearest(self, path: KeyPath) -> KeyPath:
        while path and path not in self.lines:
            path = path[:-1]
        return path


def read_document(path: Path) -> Document:
    return parse_document(read_content(path))


def parse_document(content: bytes | str) -> Document:
    _require_parsable(content)
    yaml = YAML(typ="safe", pure=True)
    with warnings.catch_warnings():
        # The library's warnings quote the file.
        warnings.simplefilter("ignore")
        builder = _Builder(yaml)
        builder.document.data = builder.build(_compose(yaml, content), ())
    return builder.document


def read_content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise UnreadableError("there is no such file; check the path") from None
    except IsADirectoryError:
        raise UnreadableError("is a directory; give the path of the config file in it") from None
    except (OSError, ValueError) as error:
        raise UnreadableError(f"cannot be read: {getattr(error, 'strerror', error)}") from None
    if len(content) > MAX_BYTES:
        raise UnreadableError("is larger than 1 MiB, the limit for a config; check the path")
    return content


def _require_parsable(content: bytes | str) -> None:
    """Refuse quickly what the parser would be slow on, or would describe badly."""
    text = content.decode(errors="replace") if isinstance(content, bytes) else content
    if conflict := re.search(r"^(<{7}|>{7})( |\r?$)", text, re.MULTILINE):
        raise UnreadableError(
            "has the markers of a merge conflict; keep one side, and remove the marker lines",
            text.count("\n", 0, conflict.start()) + 1,
        )
    with suppress(QuickParserError):  # The other parser describes the fault.
        if line := line_past_limits(content):
            many = f"has over {MAX_VALUES:,} keys and values with aliases expanded"
            raise UnreadableError(f"{many}, {_TOO_DEEP}", line)


def _compose(yaml: YAML, content: bytes | str) -> Node:
    try:
        roots: list[Node] = [root for root in yaml.compose_all(content) if not _is_null(root)]
    except MarkedYAMLError as error:
        raise _syntax_error(error) from None
    except ReaderError:
        raise UnreadableError(
            "has a control character, or is not UTF-8 or UTF-16; save it again as UTF-8 text"
        ) from None
    except RecursionError:
        raise UnreadableError(_TOO_DEEP) from None
    except (YAMLError, ValueError, OverflowError, AssertionError):
        raise UnreadableError("is not YAML: check its escapes and any %YAML line") from None
    if not roots:
        raise UnreadableError("is empty; it needs project_name, nebari_version and a provider")
    if len(roots) > 1:
        raise UnreadableError(
            "a second YAML document starts here; remove the `---` above it", _line(roots[1])
        )
    if not isinstance(roots[0], MappingNode) or roots[0].tag != f"{_TAG}map":
        found = "a list" if isinstance(roots[0], SequenceNode) else "a single value"
        raise UnreadableError(
            f"holds {found}; it must hold keys, such as `project_name: demo`", _line(roots[0])
        )
    return roots[0]


def _syntax_error(error: MarkedYAMLError) -> UnreadableError:
    """Describe a syntax error in our own words, because the library's quote the file."""
    problem, context = str(error.problem), str(error.context)
    mark = error.problem_mark
    if "'\\t'" in problem:
        message = "has a tab; YAML takes only spaces, for indenting and after a colon"
    elif "'`'" in problem:
        message = "has a backtick; remove a ``` fence that was pasted in, or quote the text"
    elif "quoted scalar" in context and "escape" not in problem:
        mark, message = error.context_mark, "has a quote that is never closed"
    elif "escape" in problem:
        message = "has a backslash within double quotes; use single quotes"
    elif "alias" in problem or "alias" in context:
        message = f"has an alias (*) with no anchor above it; {_QUOTE_IT}"
    elif "mapping values" in problem:
        message = (
            "has an unexpected `: `; check its indentation, that the line above has an ordinary "
            "space after its colon (not a non-breaking one), and that text with a colon is quoted"
        )
    elif "simple key" in context:
        mark, message = error.context_mark, "needs a colon and an ordinary space after its key"
    elif "flow" in context:
        mark = error.context_mark or mark
        message = f"has a [ or {{ that is not closed properly; {_QUOTE_IT}"
    elif "block mapping" in context or "block collection" in context or "document" in problem:
        message = "does not fit the lines above it; check its indentation and quotes"
    else:
        message = f"has a character that means something else in YAML; {_QUOTE_IT}"
    return UnreadableError(f"not valid YAML: this line {message}", mark.line + 1 if mark else None)


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _is_null(node: Node) -> bool:
    return isinstance(node, ScalarNode) and node.tag == f"{_TAG}null"


class _Builder:
    """Turns nodes into data. Each alias becomes a copy, so the total is bounded."""

    def __init__(self, yaml: YAML) -> None:
        self.document = Document()
        self._yaml = yaml
        self._values = 0
        self._characters = 0

    def build(self, node: Node, path: KeyPath, depth: int = 0) -> Any:
        self._count(node, depth)
        if not str(node.tag).startswith(_TAG) or node.tag == f"{_TAG}binary":
            self._refuse(path, node, f"starts with `!`, which makes it a YAML tag; {_QUOTE_IT}")
            return None
        if isinstance(node, MappingNode):
            return self._mapping(node, path, depth)
        if isinstance(node, SequenceNode):
            for index, item in enumerate(node.value):
                self.document.lines[(*path, index)] = _line(item)
            return [self.build(item, (*path, i), depth + 1) for i, item in enumerate(node.value)]
        return self._scalar(node, path)

    def _count(self, node: Node, depth: int) -> None:
        self._values += 1
        self._characters += len(node.value)
        if depth > MAX_DEPTH:
            raise UnreadableError(_TOO_DEEP, _line(node))
        if self._values > MAX_VALUES or self._characters > 4 * MAX_BYTES:
            raise UnreadableError(
                f"has over {MAX_VALUES:,} keys and values, or 4 MiB of text, with aliases expanded"
            )

    def _refuse(self, path: KeyPath, node: Node, message: str) -> None:
        self.document.errors.append(Problem(dotted(path), _line(node), message))

    def _entries(self, node: Node, path: KeyPath, depth: int) -> dict[str, tuple[Node, Node]]:
        """Return a mapping's key and value nodes, with those that `<<` merges in."""
        own: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        for key, value in node.value:
            self._count(key, depth)
            if key.tag == f"{_TAG}merge":
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    self._count(source, depth)
                    if isinstance(source, MappingNode):
                        merged = self._entries(source, path, depth + 1) | merged
                    else:
                        self._refuse(path, key, "`<<` must name a block of keys, as in `<<: *name`")
            elif not isinstance(key, ScalarNode):
                self._refuse(path, key, "has a block as a key; fill in any {{ template }}")
            elif isinstance(node, MappingNode) and node.flow_style and _is_absent(value):
                # Such a "key" is often the tail of a password with a comma, so it goes unnamed.
                self._refuse(path, key, f"has a key with no value within {{ }}; {_QUOTE_IT}")
            elif key.value in own:
                first = _line(own[key.value][0])
                self._refuse((*path, key.value), key, f"is also on line {first}; keep one of them")
            elif self._is_text(key, path):
                own[key.value] = key, value
        return merged | own

    def _mapping(self, node: Node, path: KeyPath, depth: int) -> dict[str, Any]:
        data = {}
        for name, (key, value) in self._entries(node, path, depth).items():
            self.document.lines[(*path, name)] = _line(key)
            self.document.offsets[(*path, name)] = key.start_mark.index
            if _is_absent(value):
                self.document.blank.add((*path, name))
            data[name] = self.build(value, (*path, name), depth + 1)
        return data

    def _is_text(self, node: Node, path: KeyPath) -> bool:
        if re.search("[\x00\ud800-\udfff]", node.value):
            self._refuse(path, node, "has an escape that is not a character; use single quotes")
            return False
        return True

    def _scalar(self, node: Node, path: KeyPath) -> str | None:
        if _is_absent(node) and node.anchor:
            self._refuse(path, node, f"starts with `&`, which makes it an anchor; {_QUOTE_IT}")
        if _is_null(node) or not self._is_text(node, path):
            return None
        text: str = node.value
        if node.tag not in (f"{_TAG}bool", f"{_TAG}int", f"{_TAG}float"):
            return text
        try:
            value = self._yaml.constructor.yaml_constructors[node.tag](self._yaml.constructor, node)
            if not math.isfinite(value):
                return text
        except (ValueError, LookupError, OverflowError):
            return text
        scalar = Unquoted(text)
        scalar.value = value
        return scalar


def _is_absent(node: Node) -> bool:
    return _is_null(node) and node.value == ""
