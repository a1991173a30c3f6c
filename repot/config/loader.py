"""Reads a config and finds everything that is wrong with it in one pass."""

import copy
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from repot.config.document import Document, UnreadableError
from repot.config.error_messages import explain, path_of
from repot.config.extends import read_merged
from repot.config.findings import Finding
from repot.config.keys import KeyPath, dotted, is_within, leaves, section_of, type_at
from repot.config.lint import misreadings, other_format
from repot.config.overlay import Overlay, apply_overlay
from repot.config.placeholders import fill_in, stand_in_warnings
from repot.config.plugin_registry import load_failures
from repot.config.plugins import plugin_blocks
from repot.config.problems import ConfigError, Problem, Report
from repot.config.root import Config, parse_config, provider_of
from repot.config.rules import conflicts
from repot.config.unsupported import unsupported
from repot.model.plurals import counted
from repot.redaction import register

_MAX_ERRORS = 200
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
    unfilled_ok: bool = False,
) -> Report:
    """List a config's errors and warnings. Bad input never raises."""
    return _examine(Path(path), environ, secrets, unfilled_ok)[1]


def load_config(
    path: str | os.PathLike[str],
    *,
    environ: Mapping[str, str] | None = None,
    secrets: Mapping[str, str] | None = None,
    unfilled_ok: bool = False,
) -> Config:
    """Return the resolved config, or raise `ConfigError` with all that is wrong with it.

    `environ` defaults to the process's. `secrets` maps dotted keys to their values.
    `unfilled_ok` gives a stand-in for each `${VAR}` and unset sign-in variable. Such a config
    must never be deployed.
    """
    return load_with_warnings(path, environ=environ, secrets=secrets, unfilled_ok=unfilled_ok)[0]


def load_with_warnings(
    path: str | os.PathLike[str],
    *,
    environ: Mapping[str, str] | None = None,
    secrets: Mapping[str, str] | None = None,
    unfilled_ok: bool = False,
) -> tuple[Config, list[Problem]]:
    """Load a config as `load_config` does, and also return its warnings."""
    config, report = _examine(Path(path), environ, secrets, unfilled_ok)
    if config is None or report.errors:
        raise ConfigError(Path(path), report.errors)
    return config, report.warnings


def locate(path: Path, findings: Iterable[Finding]) -> list[Problem]:
    """Return findings about the config in this file as problems with their lines, in order."""
    document = read_merged(path)
    return _in_order([_locate(each, document, Overlay()) for each in findings])


def _examine(
    path: Path,
    environ: Mapping[str, str] | None,
    secrets: Mapping[str, str] | None,
    unfilled_ok: bool,
) -> tuple[Config | None, Report]:
    try:
        document = read_merged(path)
    except UnreadableError as error:
        return None, Report([error.problem])
    return examine_document(document, environ, secrets, unfilled_ok)


def examine_document(
    document: Document,
    environ: Mapping[str, str] | None = None,
    secrets: Mapping[str, str] | None = None,
    unfilled_ok: bool = False,
) -> tuple[Config | None, Report]:
    """Return the config in a parsed file, which is usable only if the report has no errors."""
    data = document.data
    if foreign := other_format(data):
        return None, Report([_locate(foreign, document, Overlay())])
    if broken := load_failures(data.keys() - Config.known_keys()):
        return None, Report([document.problem((key,), why) for key, why in broken])
    overlay = apply_overlay(data, os.environ if environ is None else environ, secrets or {})
    plugins = plugin_blocks(data, Config.known_keys())
    ignored = {path for path, _ in leaves(plugins)}
    filled = fill_in(data, {*overlay.secrets, *ignored}) if unfilled_ok else {}

    config, findings = _parse(data)
    if config:
        config._supplied = frozenset(overlay.secrets)
        register(config.secret_texts())
        config._unfilled = {dotted(path): text for path, text in filled.items()}
    misread = [*misreadings(data, {*overlay.secrets, *ignored}), *stand_in_warnings(filled)]
    # These name the cause of whatever else is wrong with the same key.
    explained = {finding.path for finding in misread if not finding.warning}
    findings = [*misread, *(finding for finding in findings if finding.path not in explained)]

    errors = [*document.errors, *overlay.errors]
    warnings: list[Problem] = []
    for finding in findings:
        (warnings if finding.warning else errors).append(_locate(finding, document, overlay))
    return config, Report(_in_order(errors), _in_order(warnings))


def _in_order(problems: list[Problem]) -> list[Problem]:
    return sorted(dict.fromkeys(problems), key=lambda it: (it.file or "", it.line or 0))


def _parse(data: dict[str, Any]) -> tuple[Config | None, list[Finding]]:
    try:
        config = parse_config(data)
    except ValidationError as error:
        errors = error.errors()
    else:
        return config, [*unsupported(config), *conflicts(config)]

    findings = [explain(details) for details in errors[:_MAX_ERRORS]]
    if len(errors) > _MAX_ERRORS:
        more = counted(len(errors) - _MAX_ERRORS, "more error")
        return None, [*findings, Finding((), f"has {more}")]
    rest, dropped = _salvage(data)
    for finding in [*unsupported(rest), *conflicts(rest)] if rest else []:
        rests_on = (finding.path, *finding.given)
        if not any(is_within(path, gone) for path in rests_on for gone in dropped):
            findings.append(finding)
    return None, findings


def _salvage(data: dict[str, Any]) -> tuple[Config | None, set[KeyPath]]:
    """Parse what is left without the wrong keys, for the checks that need a whole config."""
    data = copy.deepcopy(data)
    data["provider"] = provider_of(data)
    dropped: set[KeyPath] = set()
    while True:
        try:
            return parse_config(data), dropped
        except ValidationError as error:
            wrong = {_removable(data, path_of(details)) for details in error.errors()}
        if wrong <= dropped or () in wrong:
            return None, dropped
        for path in sorted(wrong, key=len, reverse=True):
            _remove(data, path)
        dropped |= wrong


def _removable(data: Any, path: KeyPath) -> KeyPath:
    """Return the key or, if it is missing or an item of a list, the nearest key around it."""
    if path in _STAND_INS:
        return path
    found: KeyPath = ()
    for depth, key in enumerate(path, 1):
        if isinstance(data, dict) and key in data:
            found = path[:depth]
        elif not (isinstance(data, list) and isinstance(key, int)):
            break
        data = data[key]
    return found


def _remove(data: dict[str, Any], path: KeyPath) -> None:
    block: Any = data
    for key in path[:-1]:
        if isinstance(block, dict) and block.get(key) is None:
            block[key] = {}
        block = block[key]
    if path in _STAND_INS:
        block[path[-1]] = _STAND_INS[path]
    else:
        block.pop(path[-1], None)


def _locate(finding: Finding, document: Document, overlay: Overlay) -> Problem:
    path, message = finding.path, finding.message
    sources = [
        source
        for key, source in (overlay.secrets | overlay.fallbacks).items()
        if is_within(path, key) or (is_within(key, path) and path not in document.lines)
    ]
    if sources:
        message = f"{message} (from {', '.join(sources)})"
    elif finding.hint:
        message = f"{message}; {finding.hint}"
    if finding.warning and finding.is_error_if_new:
        message += " (`plan` refuses this, unless it is deployed already)"
    if sources:
        return Problem(_shown(path), None, message)
    return document.problem(path, message, _shown(path))


def _shown(path: KeyPath) -> str:
    # `password:abc` or `password abc` makes a value part of what YAML takes for the key.
    if path and section_of(type_at(Config, path[:-1])):
        path = (*path[:-1], re.sub(r"(?s)[^\w.-].*", "...", str(path[-1])))
    return dotted(path)
