"""Mistakes that show in how the file is written, and not in what it parses to."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from repot.config.base import Unquoted
from repot.config.findings import Finding
from repot.config.keys import KeyPath, leaves, select, type_at
from repot.config.masking import is_free_form
from repot.config.overlay import variable_for
from repot.config.root import Config, providers_present
from repot.model.clouds.registry import PROVIDER_BLOCKS

_PLACEHOLDER = re.compile(r"\$\{[A-Za-z_]\w*\}")


def other_format(data: dict[str, Any]) -> Finding | None:
    """Recognise a file of Nebari's forerunner or successor."""
    if "nebari_version" in data:
        return None
    for path, _ in (*select(data, "qhub_version"), *select(data, "security.users")):
        return Finding(
            path,
            "this is a config for QHub, Nebari's forerunner; bring it and its deployment up to "
            "Nebari 2024.7.1 or later with `nebari upgrade`, or start again from an example",
        )
    if isinstance(data.get("cluster"), dict):
        return Finding(
            ("cluster",),
            "this is a config for Nebari Infrastructure Core, Nebari's successor; "
            "repot reads classic Nebari's nebari-config.yaml, so start from an example",
        )
    return None


def misreadings(data: dict[str, Any], supplied: Collection[KeyPath]) -> Iterator[Finding]:
    yield from _unclear_provider(data)
    for path, zones in select(data, "amazon_web_services.availability_zones"):
        if isinstance(zones, list) and len(zones) == 1:
            message = "has no effect: EKS needs two zones, so the first two are used; add another"
            yield Finding(path, message, warning=True)
    for path, value in leaves(data):
        if path not in supplied and (finding := _misread(path, value)):
            yield finding


def _unclear_provider(data: dict[str, Any]) -> Iterator[Finding]:
    blocks = [PROVIDER_BLOCKS[name] for name in providers_present(data)]
    if not data.get("provider") and len(blocks) != 1:
        found = f"there are blocks for {' and '.join(blocks)}" if blocks else "no block implies it"
        yield Finding(("provider",), f"is required, as {found}; write aws or existing")


def _misread(path: KeyPath, value: Any) -> Finding | None:
    if value is None and path[:1] == ("theme",) and "_color" in str(path[-1]):
        message = "is empty, so the default is used; quote a colour, because # starts a comment"
        return Finding(path, message, warning=True)
    if isinstance(value, Unquoted) and re.fullmatch(r"0\d+|\d+\.\d+0", value) and _passed_on(path):
        message = "is read as a number, which drops a zero; if it is text, put it in quotes"
        return Finding(path, message, warning=True)
    if is_placeholder(value):
        return Finding(path, unfilled(path), warning=may_hold_variable(path))
    return None


def _passed_on(path: KeyPath) -> bool:
    return is_free_form(path) or type_at(Config, path) in (Any, object, None)


def may_hold_variable(path: KeyPath) -> bool:
    """Return whether `${NAME}` is allowed at a key.

    A chart or script may expand it, but in a patch it would overwrite a live secret.
    """
    return _passed_on(path) and path[0] != "patches"


def is_placeholder(value: Any) -> bool:
    return isinstance(value, str) and bool(_PLACEHOLDER.fullmatch(value))


def has_placeholder(value: Any) -> bool:
    return isinstance(value, str) and bool(_PLACEHOLDER.search(value))


def unfilled(path: KeyPath) -> str:
    return f"has an unfilled ${{...}} placeholder; write the value, or set {variable_for(path)}"
