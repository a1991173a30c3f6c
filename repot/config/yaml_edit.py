"""Sets or removes one key in YAML text, and leaves every other character as it is."""

import json
import re
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from ruamel.yaml import YAML, tokens
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from repot.config.document import UnreadableError
from repot.config.extends import read_merged
from repot.config.keys import KeyPath, dotted, leaves
from repot.errors import RepotError

_OPENERS = (
    tokens.BlockMappingStartToken,
    tokens.BlockSequenceStartToken,
    tokens.FlowMappingStartToken,
    tokens.FlowSequenceStartToken,
)
_CLOSERS = (tokens.BlockEndToken, tokens.FlowMappingEndToken, tokens.FlowSequenceEndToken)
_SEPARATORS = (tokens.KeyToken, tokens.FlowEntryToken)
_REST_OF_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)?")


def without_key(text: str, offset: int) -> str:
    """Return the text without the key that starts at this character, and without its value."""
    # Tokens, because a node that is an alias has the place of its anchor.
    scanned = list(YAML(typ="safe", pure=True).scan(text))
    first = max(
        position
        for position, token in enumerate(scanned)
        if isinstance(token, tokens.KeyToken) and token.start_mark.index <= offset
    )
    stop = _end_of_entry(scanned, first)
    before, after = scanned[first - 1], scanned[stop]
    start = scanned[first].start_mark.index
    last = [each for each in scanned[first:stop] if not isinstance(each, tokens.BlockEndToken)][-1]
    end = len(text[: last.end_mark.index].rstrip())

    if isinstance(after, tokens.FlowEntryToken):
        return text[:start] + text[after.end_mark.index :].lstrip(" ")
    if isinstance(after, tokens.FlowMappingEndToken):
        is_only = isinstance(before, tokens.FlowMappingStartToken)
        return text[: start if is_only else before.start_mark.index] + text[end:]
    if isinstance(before, _OPENERS) and isinstance(after, _CLOSERS):
        return text[:start] + "{}" + text[end:]  # With nothing under it, the key above is null.
    above = text[:start].rstrip(" ")
    rest_of_line = _REST_OF_LINE.match(text, end)
    assert rest_of_line
    if above.endswith("-"):  # The item of a list goes on, so its dash stays.
        return above + text[end:]
    return above + text[rest_of_line.end() :]


def _end_of_entry(scanned: Sequence[tokens.Token], first: int) -> int:
    depth, position = 0, first + 1
    while depth or not isinstance(scanned[position], (*_SEPARATORS, *_CLOSERS)):
        depth += isinstance(scanned[position], _OPENERS) - isinstance(scanned[position], _CLOSERS)
        position += 1
    return position


_PLAIN = re.compile(r"[a-z][\w./-]*:[\w.-]+|\d+\.\d+\.\d[\w.-]*")


def with_value(
    text: str, path: KeyPath, value: str | bool, file: Path = Path("config.yaml")
) -> str:
    """Return the text of `file` with one key set to a value. An alias of the value changes too.

    A key that the file has from a base is overridden in the text, and the base stays as it is.
    """
    spelled = json.dumps(value) if isinstance(value, bool) else value
    try:
        edited = _edited(text, path, value)
        before, after = (dict(leaves(read_merged(file, each).data)) for each in (text, edited))
        changed = {key for key in before | after if before.get(key) != after.get(key)}
        if all(after.get(key) == spelled for key in {path, *changed}):
            return edited
    except (LookupError, UnreadableError):
        pass
    raise RepotError(
        f"`{dotted(path)}` cannot be rewritten where it is. Set it to {spelled} yourself."
    )


def _edited(text: str, path: KeyPath, value: str | bool) -> str:
    block = next(it for it in YAML(typ="safe", pure=True).compose_all(text) if _children(it))
    given: object = value
    for depth, key in enumerate(map(str, path), 1):
        if (old := _children(block).get(key)) is None or not old.value:
            nested = reduce(lambda inner, outer: {str(outer): inner}, path[: depth - 1 : -1], given)
            return _inserted(text, block, key, json.dumps(nested), old)
        block = old
    if not isinstance(old, ScalarNode):
        raise LookupError
    end = old.end_mark.index
    quote = old.style if old.style in ("'", '"') else ""
    start = text.rfind(f"{quote}{old.value}{quote}", old.start_mark.index, end)
    if start < 0:
        raise LookupError
    if isinstance(value, bool):
        return f"{text[:start]}{json.dumps(value)}{text[end:]}"
    quote = quote or ("" if _PLAIN.fullmatch(value) else '"')
    return f"{text[:start]}{quote}{value}{quote}{text[end:]}"


def _inserted(text: str, block: Node, key: str, spelled: str, empty: Node | None) -> str:
    if not (isinstance(block, MappingNode) and block.value):
        raise LookupError
    if empty is not None:
        own = next(each for each, _ in block.value if each.value == key)
        colon = text.index(":", own.end_mark.index) + 1
        return f"{text[:colon]} {spelled}{text[colon:]}"
    first = block.value[0][0].start_mark
    newline = "\r\n" if "\r\n" in text else "\n"
    gap = ", " if block.flow_style else newline + " " * first.column
    return f"{text[: first.index]}{key}: {spelled}{gap}{text[first.index :]}"


def _children(node: Node) -> dict[str, Node]:
    if isinstance(node, SequenceNode):
        return {str(position): item for position, item in enumerate(node.value)}
    return {key.value: value for key, value in node.value} if isinstance(node, MappingNode) else {}
