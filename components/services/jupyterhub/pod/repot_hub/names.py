"""Users' and groups' names on their way into paths and pods."""

from __future__ import annotations

import re
from collections.abc import Iterable

_FOLDER_NAME = re.compile(r"(?!\.\.?\Z)[^/:\x00-\x1f\x7f]+")


def is_folder_name(name: str) -> bool:
    """Whether it names one folder below its parent. Subpaths are all that separates users."""
    return bool(_FOLDER_NAME.fullmatch(name))


def group_names(paths: Iterable[str]) -> list[str]:
    """The last segment of each group's path, once. A name that can have no folder is left out."""
    names = (path.rpartition("/")[2] for path in paths)
    return list(dict.fromkeys(filter(is_folder_name, names)))


def unformatted(text: str) -> str:
    """Text for a field in which KubeSpawner fills in `{username}` and the like."""
    return text.replace("{", "{{").replace("}", "}}")


def unexpanded(text: str) -> str:
    """Text for a command or variable, in which Kubernetes then also fills in `$(NAME)`."""
    return unformatted(text).replace("$", "$$")
