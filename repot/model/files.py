"""Replaces a file in one step, so that a crash leaves either the old one or the new one."""

from pathlib import Path


def replace_file(path: Path, content: bytes, mode: int | None = None) -> None:
    """Write a file whole. Without `mode`, one that exists keeps its own: it may hold secrets."""
    if mode is None:
        mode = path.stat().st_mode & 0o777 if path.exists() else 0o666
    draft = path.with_name(f".{path.name[:200]}.draft")
    draft.unlink(missing_ok=True)
    draft.touch(mode=mode | 0o200)
    draft.write_bytes(content)
    draft.replace(path)
