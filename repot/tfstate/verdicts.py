"""Compares what a state says of a config key with what the config says."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from repot.model.values import item_at

Verdict = tuple[str, str, bool]  # The key, what was found, and whether the config agrees.


def from_name(
    name: str, settings: Mapping[str, Any], spelt: Callable[[str], str] = str
) -> Iterator[Verdict]:
    """Yield what a cluster's name, `<project_name>-<namespace>`, says of those keys.

    `spelt` is how a cloud has the first.
    """
    project, namespace = str(settings.get("project_name")), str(settings.get("namespace"))
    start = f"{spelt(project)}-"
    if name == start + namespace:
        yield from (("project_name", project, True), ("namespace", namespace, True))
    elif name.startswith(start) and not name.endswith(f"-{namespace}"):
        yield "namespace", name.removeprefix(start), False
    else:
        yield "project_name", f"that of the cluster {name}", False


def setting(settings: Mapping[str, Any], key: str, found: str) -> Verdict:
    # A key that is absent came with a later release, or is another provider's.
    return key, found, item_at(settings, *key.split(".")) in (found, None)
