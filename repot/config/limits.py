"""Reads files and YAML within stated limits, so that no input can exhaust time or memory."""

import stat
import zlib
from pathlib import Path

import yaml

from repot.errors import RepotError

MIB = 2**20
MAX_DEPTH = 50
MAX_VALUES = 100_000
MAX_LOCK_BYTES = MIB
MAX_SAVED_FILE_BYTES = 8 * MIB
MAX_STATE_BYTES = 128 * MIB


class LimitError(RepotError):
    """An input is past one of the limits."""


def read_file(path: Path, limit: int) -> bytes:
    """Return a regular file's content. Opening a named pipe would wait for ever."""
    details = path.stat()
    if not stat.S_ISREG(details.st_mode):
        raise LimitError(f"{path} is not a regular file. Move it away, or copy its content to one.")
    if details.st_size > limit:
        raise _too_large(str(path), limit)
    return path.read_bytes()


def gunzip(origin: str, packed: bytes) -> bytes:
    """Return a gzipped state or Helm record, unpacked. Raises `zlib.error` if it is damaged."""
    stream = zlib.decompressobj(zlib.MAX_WBITS | 16)
    content = stream.decompress(packed, MAX_STATE_BYTES + 1)
    if len(content) > MAX_STATE_BYTES:
        raise _too_large(f"{origin}, once unpacked,", MAX_STATE_BYTES)
    if not stream.eof:
        raise zlib.error("the data ends early")
    return content


def line_past_limits(text: bytes | str) -> int | None:
    """Return the line where YAML gets too many levels or values with its aliases expanded, if any.

    It counts the parser's events and builds nothing. Raises `yaml.YAMLError` on other text.
    """
    total = 0
    sizes: dict[str | None, int] = {}  # Of the finished blocks, by anchor.
    unfinished: list[tuple[str | None, int]] = []  # Each with the total at its start.
    for event in yaml.parse(text, yaml.CBaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            unfinished.append((event.anchor, total))
            sizes[event.anchor] = MAX_VALUES  # An alias within its own anchor never ends.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = unfinished.pop()
            sizes[anchor] = total - start
        if isinstance(event, yaml.NodeEvent):
            total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if total > MAX_VALUES or len(unfinished) > MAX_DEPTH + 1:
            return int(event.start_mark.line) + 1
    return None


def _too_large(origin: str, limit: int) -> LimitError:
    return LimitError(f"{origin} is larger than {limit // MIB} MiB, which is the limit for it.")
