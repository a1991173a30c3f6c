"""Users' and groups' names on their way into paths and pods."""

from __future__ import annotations

import re
from collections.abc import Iterable

_FOLDER_NAME = re.compile(r"(?!\.\.?\Z)[^/:\x00-\x1f\x7f]+")
_LONGEST_LABEL = 63


def is_folder_name(name: str) -> bool:
    """Whether it names one folder below its parent. Subpaths are all that separates users."""
    return bool(_FOLDER_NAME.fullmatch(name))


def group_names(paths: Iterable[str]) -> list[str]:
    """Return the name of each group's folder, once. /physics/data has the folder physics--data.

    A group whose name can have no folder is left out.
    """
    names = (path.removeprefix("/").replace("/", "--") for path in paths)
    return list(dict.fromkeys(filter(is_folder_name, names)))


def fits_a_label(name: str) -> bool:
    """Return whether KubeSpawner can label a pod with it, spelling each odd byte as three."""
    return len(re.sub(rb"[^a-z0-9]", b"-00", name.lower().encode())) <= _LONGEST_LABEL


def unformatted(text: str) -> str:
    """Text for a field in which KubeSpawner fills in `{username}` and the like."""
    return text.replace("{", "{{").replace("}", "}}")


def unexpanded(text: str) -> str:
    """Text for a command or variable, in which Kubernetes then also fills in `$(NAME)`."""
    return unformatted(text).replace("$", "$$")
