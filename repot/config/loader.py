"""Reads a config and finds everything that is wrong with it in one pass."""

import copy
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from repot.config.base import Unquoted
from repot.config.document import Document, UnreadableError, read_document
from repot.config.findings import Finding
from repot.config.keys import KeyPath, children, dotted, is_within, leaves, type_at
from repot.config.masking import is_free_form
from repot.config.overlay import PREFIX, Overlay, apply_overlay
from repot.config.problems import ConfigError, Problem, Report
from repot.config.root import PROVIDER_BLOCKS, Config, provider_of, providers_present
from repot.config.rules import conflicts
from repot.config.support import unsupported
from repot.config.wording import explain

# They let the rest be checked while a required key is wrong.
_STAND_INS: dict[KeyPath, str] = {
    ("project_name",): "unnamed",
    ("nebari_version",): "2025.10.1",
    ("amazon_web_services", "region"): "us-east-1",
}


def validate_config(
    path: str | os.PathLike[str],
    *,
    environ: Mapping[str, str] | None = None,
    secrets: Mapping[str, str] | None = None,
) -> Report:
    """Lists a config's errors and warnings. Bad input never raises."""
    return _examine(Path(path), environ, secrets)[1]


def load_config(
    path: str | os.PathLike[str],
    *,
    environ: Mapping[str, str] | None = None,
    secrets: Mapping[str, str] | None = None,
) -> Config:
    """Gives the resolved config, or raises `ConfigError` with all that is wrong with it.

    `environ` defaults to the process's. `secrets` maps dotted keys to their values.
    """
    config, report = _examine(Path(path), environ, secrets)
    if config is None or report.errors:
        raise ConfigError(Path(path), report.errors)
    return config


def _examine(
    path: Path, environ: Mapping[str, str] | None, secrets: Mapping[str, str] | None
) -> tuple[Config | None, Report]:
    try:
        document = read_document(path)
    except UnreadableError as error:
        return None, Report([error.problem])
    if foreign := _other_format(document):
        return None, Report([foreign])
    data = document.data
    overlay = apply_overlay(data, os.environ if environ is None else environ, secrets or {})

    config, findings = _parse(data)
    if config:
        config._supplied = frozenset(overlay.secrets)
    spelling = list(_spelling(document, overlay))
    # "Unfilled" says more than "not a host name".
    unfilled = {finding.path for finding in spelling if not finding.warning}
    findings = [
        *spelling,
        *_ambiguous_provider(data),
        *(f for f in findings if f.path not in unfilled),
    ]

    errors = [*document.errors, *overlay.errors]
    warnings: list[Problem] = []
    for finding in findings:
        (warnings if finding.warning else errors).append(_locate(finding, document, overlay))
    return config, Report(_in_order(errors), _in_order(warnings))


def _in_order(problems: list[Problem]) -> list[Problem]:
    return sorted(dict.fromkeys(problems), key=lambda problem: problem.line or 0)


def _parse(data: dict[str, Any]) -> tuple[Config | None, list[Finding]]:
    try:
        config = Config.model_validate(data)
    except ValidationError as error:
        findings = [explain(details) for details in error.errors()]
    else:
        return config, [*unsupported(config), *conflicts(config)]

    rest, dropped = _salvage(data)
    for finding in [*unsupported(rest), *conflicts(rest)] if rest else []:
        rests_on = (finding.path, *finding.given)
        if not any(is_within(path, gone) for path in rests_on for gone in dropped):
            findings.append(finding)
    return None, findings


def _salvage(data: dict[str, Any]) -> tuple[Config | None, set[KeyPath]]:
    """Parses what is left without the wrong keys, for the checks that need a whole config."""
    data = copy.deepcopy(data)
    data["provider"] = provider_of(data)
    dropped: set[KeyPath] = set()
    while True:
        try:
            return Config.model_validate(data), dropped
        except ValidationError as error:
            wrong = [explain(details).path for details in error.errors()]
        removed = {_drop(data, path) for path in wrong} - {()}
        if removed <= dropped:
            return None, dropped
        dropped |= removed


def _drop(data: dict[str, Any], path: KeyPath) -> KeyPath:
    """Removes a key or, failing that, the nearest block around it. Says which it was."""
    blocks = [data]
    for key in path:
        found = dict(children(blocks[-1]))
        if key not in found:
            break
        blocks.append(found[key])
    present = len(blocks) - 1
    if path in _STAND_INS and present >= len(path) - 1 and isinstance(blocks[len(path) - 1], dict):
        blocks[len(path) - 1][str(path[-1])] = _STAND_INS[path]
        return path
    # Removing one item of a list would renumber the others.
    while present and not isinstance(blocks[present - 1], dict):
        present -= 1
    if present:
        del blocks[present - 1][str(path[present - 1])]
    return path[:present]


def _locate(finding: Finding, document: Document, overlay: Overlay) -> Problem:
    path, message, line = finding.path, finding.message, document.line_of(finding.path)
    sources = [
        source
        for key, source in (overlay.secrets | overlay.fallbacks).items()
        if is_within(path, key) or (is_within(key, path) and path not in document.lines)
    ]
    if sources:
        message, line = f"{message} (from {', '.join(sources)})", None
    elif finding.hint:
        message = f"{message}; {finding.hint}"
    if message.startswith("is not a known key"):
        # `password:abc` or `password=abc` makes the value part of the key.
        path = (*path[:-1], re.sub(r"(?s)[^\w.-].*", "...", str(path[-1])))
    return Problem(dotted(path), line, message)


def _other_format(document: Document) -> Problem | None:
    data = document.data
    if "qhub_version" in data:
        message = (
            "this is a config for QHub, Nebari's forerunner; bring it and its deployment up to "
            "Nebari 2024.7.1 or later with `nebari upgrade`, or start again from an example"
        )
        return Problem("qhub_version", document.line_of(("qhub_version",)), message)
    if isinstance(data.get("cluster"), dict) and "nebari_version" not in data:
        message = (
            "this is a config for Nebari Infrastructure Core, Nebari's successor; "
            "repot reads classic Nebari's nebari-config.yaml, so start from an example"
        )
        return Problem("cluster", document.line_of(("cluster",)), message)
    return None


def _ambiguous_provider(data: dict[str, Any]) -> Iterator[Finding]:
    present = providers_present(data)
    if not data.get("provider") and len(present) > 1:
        blocks = " and ".join(PROVIDER_BLOCKS[name] for name in present)
        yield Finding(("provider",), f"is required, as there are blocks for {blocks}; name one")


def _spelling(document: Document, overlay: Overlay) -> Iterator[Finding]:
    """Values that would parse, but not as what their author meant."""
    for path, value in leaves(document.data):
        if path in overlay.secrets or not isinstance(value, str):
            continue
        if isinstance(value, Unquoted):
            loses_zeros = re.fullmatch(r"0\d+|\d+\.\d+0", value)
            if loses_zeros and type_at(Config, path) in (Any, None):
                message = "is read as a number, which drops a zero; if it is text, put it in quotes"
                yield Finding(path, message, warning=True)
        elif re.fullmatch(r"\$\{[A-Za-z_]\w*\}", value) or (
            path in (("domain",), ("project_name",), ("namespace",)) and "${" in value
        ):
            variable = PREFIX + "__".join(map(str, path))
            # Charts and scripts expand such variables themselves.
            passed_on = is_free_form(path) or type_at(Config, path) in (Any, object, None)
            message = f"is an unfilled ${{...}} placeholder; write the value, or set {variable}"
            yield Finding(path, message, warning=passed_on)
