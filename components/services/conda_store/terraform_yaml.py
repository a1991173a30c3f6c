"""YAML with the same bytes as Terraform's `yamlencode`.

The worker's checksum covers the environment files, and a restart of the worker stalls every pod
that mounts an environment. No Python emitter folds and escapes as Terraform's does.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence

Node = Mapping[str, "Node"] | Sequence["Node"] | str | None

_STEP = 2
_WIDTH = 80
_LONGEST_PLAIN_KEY = 128  # In bytes.
_PRINTABLE = "\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd"
_BREAKS = "\n\u2028\u2029"
_ESCAPED = re.compile(f'[^{_PRINTABLE}]|[{_BREAKS}"\\\\]')
_UNFIT_FOR_A_BLOCK = re.compile(f"[^{_PRINTABLE}]| [{_BREAKS}]| \\Z")
_SHORT_ESCAPES = dict(
    zip('\0\a\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029', '0abtnvfre"\\N_LP', strict=True)
)


def terraform_yaml(document: Mapping[str, Node]) -> str:
    """Return what `yamlencode` gives for mappings, lists, text and null."""
    return _node(document, indent=0, column=0)


def _node(node: Node, indent: int, column: int) -> str:
    """Return a node as whole lines. The first starts at `column`, and the rest at `indent`."""
    if node is None:
        return "null\n"
    if isinstance(node, str):
        return _text(unicodedata.normalize("NFC", node), indent, column)
    if isinstance(node, Mapping):
        entries = [_entry(key, node[key], indent) for key in sorted(node)]
        return (" " * indent).join(entries) or "{}\n"
    items = ["- " + _node(item, indent + _STEP, indent + _STEP) for item in node]
    return (" " * indent).join(items) or "[]\n"


def _entry(key: str, value: Node, indent: int) -> str:
    inner = indent + _STEP
    key = unicodedata.normalize("NFC", key)
    if len(key.encode()) > _LONGEST_PLAIN_KEY or re.search(f"[{_BREAKS}\r\x85]", key):
        return f"? {_node(key, inner, inner)}{' ' * indent}: {_node(value, inner, inner)}"
    label = f'"{_escaped(key)}":'
    if isinstance(value, str) or not value:
        return f"{label} {_node(value, inner, indent + len(label) + 1)}"
    below = inner if isinstance(value, Mapping) else indent
    return f"{label}\n{' ' * below}{_node(value, below, below)}"


def _text(text: str, indent: int, column: int) -> str:
    if "\n" in text and not _UNFIT_FOR_A_BLOCK.search(text):
        return _block(text, indent)
    return _quoted(text, indent, column)


def _quoted(text: str, indent: int, column: int) -> str:
    """Return a text in double quotes.

    Once past the width, the line breaks at the next space between words.
    """
    first, *words = re.split(r"(?<=[^ ]) (?!\Z)", _escaped(text))
    lines = [f'{" " * column}"{first}']
    for word in words:
        if len(lines[-1]) > _WIDTH:
            lines.append(" " * indent + ("\\" if word.startswith(" ") else "") + word)
        else:
            lines[-1] += f" {word}"
    return "\n".join(lines)[column:] + '"\n'


def _block(text: str, indent: int) -> str:
    header = f"|{_STEP}" if text[0] in f" {_BREAKS}" else "|"
    ends_a_line = text[-1] in _BREAKS
    if not ends_a_line:
        header += "-"
    elif len(text) == 1 or text[-2] in _BREAKS:
        header += "+"
    body = re.sub(f"[^{_BREAKS}]+", lambda line: " " * indent + line[0], text)
    return f"{header}\n{body}" + ("" if ends_a_line else "\n")


def _escaped(text: str) -> str:
    if text.startswith("\ufeff"):  # After a byte order mark, Terraform escapes everything.
        return re.sub(r"(?s).", _escape, text)
    return _ESCAPED.sub(_escape, text)


def _escape(found: re.Match[str]) -> str:
    if found[0] in _SHORT_ESCAPES:
        return f"\\{_SHORT_ESCAPES[found[0]]}"
    code = ord(found[0])
    if code <= 0xFF:
        return f"\\x{code:02X}"
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"
