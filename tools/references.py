"""Writes the reference pages from the product's own definitions."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import SecretStr
from pydantic_core import to_jsonable_python
from typer.main import get_command

import repot.cli  # noqa: F401  It adds the commands.
from repot.cli.application import app
from repot.config import Config
from repot.config.base import Section
from repot.config.keys import bare_type, section_of
from repot.model.open_paths import OPEN_PATHS
from tools import component_reference

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "reference"
_NOTICE = "`make references` generates this page."
_LONGEST_DEFAULT = 50
_KINDS: dict[Any, str] = {
    str: "text",
    int: "whole number",
    float: "number",
    bool: "true or false",
    SecretStr: "secret text",
    dict: "block",
    list: "list",
}


def pages() -> dict[str, str]:
    return {
        "commands.md": _page(_commands_page()),
        "components.md": _page(component_reference.page(_NOTICE)),
        "config.md": _page(_config_page()),
        "open-paths.md": _page(_open_paths_page()),
    }


def commands(command: Any = None, name: str = "repot") -> Iterator[tuple[str, Any]]:
    """Each that does something, with its whole name."""
    command = command or get_command(app)
    if not hasattr(command, "commands"):
        yield name, command
        return
    for part in command.list_commands(None):
        yield from commands(command.commands[part], f"{name} {part}")


def _page(lines: Iterator[str]) -> str:
    return "\n".join(lines) + "\n"


def _commands_page() -> Iterator[str]:
    yield f"# Commands\n\n{_NOTICE} [Deploying](../deploying.md) explains them."
    yield "\n`-c`, `--config` names the config, in place of `nebari-config.yaml`."
    for name, command in commands():
        yield f"\n## `{name}`\n\n{command.help}"
        shown = [each for each in command.params if not each.hidden and each.name != "config"]
        if shown:
            yield "\n| Argument | Meaning |\n|---|---|"
        yield from (f"| `{_usage(each)}` | {each.help} |" for each in shown)
        if idle := [f"`{each.opts[0]}`" for each in command.params if each.hidden]:
            yield f"\nAccepted for Nebari's scripts, with no effect: {', '.join(idle)}."


def _usage(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.name.upper())
    return ", ".join(parameter.opts) + (
        "" if parameter.is_flag else f" {parameter.metavar or 'VALUE'}"
    )


def _config_page() -> Iterator[str]:
    yield f"# Config keys\n\n{_NOTICE} [Configuration](../configuration.md) explains them."
    yield "\n`repot config` prints the defaults that are long, or that depend on other keys."
    yield "\n| Key | Takes | Default |\n|---|---|---|"
    yield from _rows(Config, "")


def _open_paths_page() -> Iterator[str]:
    yield f"# Open paths\n\n{_NOTICE} [Security](../security.md) has the rest."
    yield "\nThese answer from the internet with no sign-in, as does a public extension."
    yield "\n| Paths | Reason |\n|---|---|"
    for reason, paths in OPEN_PATHS.items():
        yield f"| {', '.join(f'`{path}`' for path in paths)} | {reason} |"


def _rows(section: type[Section], prefix: str) -> Iterator[str]:
    for name, field in section.model_fields.items():
        key, kind = f"{prefix}{field.alias or name}", bare_type(field.annotation)
        inner, within = kind, key
        if get_origin(kind) in (list, dict):
            inner = bare_type(get_args(kind)[-1])
            within = f"{key}[]" if get_origin(kind) is list else f"{key}.<name>"
        if not section_of(kind):
            default = "required" if field.is_required() else _default(field)
            yield f"| `{key}` | {_takes(kind)} | {default} |"
        if nested := section_of(inner):
            yield from _rows(nested, f"{within}.")


def _takes(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return ", ".join(f"`{each}`" for each in get_args(kind))
    return _KINDS[get_origin(kind) or kind]


def _default(field: Any) -> str:
    value = to_jsonable_python(field.get_default(call_default_factory=True))
    text = value if isinstance(value, str) else json.dumps(value)
    if value in (None, "", [], {}):
        return ""
    return f"`{text}`" if len(text) <= _LONGEST_DEFAULT else "(long)"


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file, content in pages().items():
        (FOLDER / file).write_text(content, encoding="utf-8")
