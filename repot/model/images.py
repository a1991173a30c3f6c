"""Image references, and what a registry mirror makes of them."""

import re
from collections.abc import Collection, Mapping
from typing import Any

DOCKER_HUB = "docker.io"

# An `image` key and its value, in Python, JSON or YAML text.
_IN_TEXT = re.compile(r"""(?<![\w-])(image["']?\s*:\s*["']?)([a-z0-9][\w./:@-]*)""")


def qualified(reference: str) -> str:
    """Return a reference with the registry and namespace that a container runtime assumes."""
    first, slash, rest = reference.partition("/")
    if not (slash and (re.search(r"[.:]", first) or first == "localhost")):
        first, rest = DOCKER_HUB, reference
    if first in (DOCKER_HUB, f"index.{DOCKER_HUB}", f"registry-1.{DOCKER_HUB}"):
        return f"{DOCKER_HUB}/{rest if '/' in rest else f'library/{rest}'}"
    return f"{first}/{rest}"


def mirrored(reference: str, mirror: str | None) -> str:
    """Return an image's name in a mirror.

    The registry becomes a folder, so that two images of one name stay apart.
    """
    # KubeSpawner fills in `{value}` with what a user types, which may have a registry of its own.
    if not mirror or reference.startswith((f"{mirror}/", "{")):
        return reference
    return f"{mirror}/{qualified(reference)}"


def origin(reference: str, mirror: str | None) -> str:
    """Return the image from which a mirror gets this one."""
    return qualified(reference.removeprefix(f"{mirror}/") if mirror else reference)


def mirrored_within(data: Any, mirror: str | None) -> Any:
    """Return settings with the text under every `image` key mirrored."""
    if isinstance(data, list | tuple):
        return [mirrored_within(item, mirror) for item in data]
    if not isinstance(data, Mapping):
        return data
    return {
        key: mirrored(value, mirror)
        if key == "image" and value and isinstance(value, str)
        else mirrored_within(value, mirror)
        for key, value in data.items()
    }


def mirrored_in_text(text: str, known: Collection[str], mirror: str | None) -> str:
    """Mirror the known images in a text. In code, the same place may hold a variable's name."""
    return _IN_TEXT.sub(
        lambda it: it[1] + mirrored(it[2], mirror) if it[2] in known else it[0], text
    )


def images_in_text(text: str) -> list[str]:
    return [found[2] for found in _IN_TEXT.finditer(text) if re.search("[/:]", found[2])]
