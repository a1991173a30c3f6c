"""Takes repot's own keys out of a config, so that Nebari can read it again."""

import copy
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from repot.config.base import untyped
from repot.config.document import Document, UnreadableError, parse_document, read_content
from repot.config.extends import as_one_file, is_directive, read_merged
from repot.config.keys import KeyPath, block_of, dotted, is_within
from repot.config.nebari_dialects import droppable_keys, rejected_keys
from repot.config.problems import ConfigError, Problem
from repot.config.release import Numbers, numbers_of
from repot.config.yaml_edit import without_key


def for_nebari(path: str | os.PathLike[str]) -> str:
    """Return the file's text without the keys that Nebari rejects and can do without.

    Nebari knows no bases, so a config that has one comes back merged, and without its comments.
    Line endings and any byte order mark are in the text, so write it with `.encode()`.
    """
    text, original, version = _read(Path(path))
    document = original
    keys = _outermost(droppable_keys(original.data, version))
    with suppress(UnreadableError):
        for key in keys:
            if key in document.offsets:  # Keys that share an anchor go with the first of them.
                text = without_key(text, document.offsets[key])
                document = parse_document(text)
        if not document.errors and untyped(document.data) == untyped(_without(original.data, keys)):
            return text
    message = "is rejected by Nebari; remove it yourself, as a YAML anchor is in the way"
    raise ConfigError(Path(path), [Problem(dotted(k), original.line_of(k), message) for k in keys])


def only_repot_accepts(path: str | os.PathLike[str]) -> list[str]:
    """Return the keys that Nebari would reject or read otherwise, even after `for_nebari`."""
    _, document, version = _read(Path(path))
    data = _without(document.data, _outermost(droppable_keys(document.data, version)))
    rejected = _outermost(list(rejected_keys(data, version)))
    return [dotted(key) for key in sorted(rejected, key=lambda key: document.line_of(key) or 0)]


def read_text(path: Path) -> str:
    """Return the text of a config's own file, with its line endings and any byte order mark."""
    try:
        return read_content(path).decode()
    except UnreadableError as error:
        raise ConfigError(path, [error.problem]) from None
    except UnicodeDecodeError:
        message = "is not UTF-8, which Nebari and an upgrade need; save it again as UTF-8 text"
        raise ConfigError(path, [Problem("", None, message)]) from None


def _read(path: Path) -> tuple[str, Document, Numbers]:
    text = read_text(path)
    try:
        merged, document = read_merged(path, text), parse_document(text)
        if not merged.errors and any(map(is_directive, document.data)):
            text = as_one_file(merged)
            document = parse_document(text)
    except UnreadableError as error:
        raise ConfigError(path, [error.problem]) from None
    if merged.errors:
        raise ConfigError(path, merged.errors)
    try:
        return text, document, numbers_of(str(document.data.get("nebari_version")))
    except ValueError as error:
        raise ConfigError(path, [merged.problem(("nebari_version",), str(error))]) from None


def _outermost(keys: list[KeyPath]) -> list[KeyPath]:
    return [
        key
        for key in dict.fromkeys(keys)
        if not any(other != key and is_within(key, other) for other in keys)
    ]


def _without(data: dict[str, Any], keys: list[KeyPath]) -> dict[str, Any]:
    data = copy.deepcopy(data)
    for key in keys:
        del block_of(data, key)[key[-1]]
    return data
