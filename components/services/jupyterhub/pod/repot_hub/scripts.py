"""The shell scripts that prepare a home directory."""

from __future__ import annotations

from pathlib import Path


def home_script(name: str) -> list[str]:
    """The command that runs one. Names follow as arguments, so the shell never parses them."""
    parts = (Path(__file__).with_name(f"{part}.sh") for part in ("place", name))
    return ["/bin/sh", "-c", "\n".join(part.read_text(encoding="utf-8") for part in parts), name]
