"""The commands that only look at the config, or at what is installed."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated

import typer

import repot
from repot.cli import display
from repot.cli.application import (
    DEFAULT_CONFIG,
    ConfigOption,
    Finished,
    Json,
    app,
    group,
    idle,
)


@app.command()
def validate(
    config: ConfigOption = DEFAULT_CONFIG,
    quick: Annotated[
        bool, typer.Option("--quick", help="Check only the file, and not what it declares.")
    ] = False,
    as_json: Json = False,
    commenting: Annotated[
        bool, idle("--enable-commenting", why="`plan --format markdown` makes a comment.")
    ] = False,
) -> None:
    """Check the config and what it declares, offline and with no secret."""
    report = repot.validate(config, quick=quick)
    if as_json:
        display.print_json(asdict(report))
    else:
        display.show_report(config, report)
    if report.errors:
        raise Finished(1)


@app.command("config")
def show_config(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
    """Print the config with its defaults, and with secrets masked."""
    resolved = repot.resolved_config(config)
    if as_json:
        display.print_json(resolved)
    else:
        display.print_yaml(resolved)


@app.command()
def render(
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: Json = False,
    dry_run: Annotated[bool, idle("--dry-run", why="`render` never writes a file.")] = False,
) -> None:
    """List what would be declared, offline."""
    resources = repot.render(config)
    if as_json:
        display.print_json({"resources": [asdict(each) for each in resources]})
    else:
        display.show_rendered(resources)


@app.command()
def images(
    config: ConfigOption = DEFAULT_CONFIG,
    check: Annotated[bool, typer.Option("--check", help="Ask whether each can be had.")] = False,
    as_json: Json = False,
) -> None:
    """List every image and chart that the deployment needs."""
    software = repot.images(config, check=check)
    if as_json:
        display.print_json(asdict(software))
    else:
        display.show_software(software)
    if software.having("missing"):
        raise Finished(1)


@app.command()
def schema() -> None:
    """Print the config's JSON Schema, for an editor."""
    display.print_json(repot.schema())


@app.command()
def info(as_json: Json = False) -> None:
    """Print the versions of repot, its SDKs and its plugins."""
    (display.print_json if as_json else display.print_yaml)(asdict(repot.info()))


@group("plugin", "Look at the installed plugins.").command("list")
def list_plugins(as_json: Json = False) -> None:
    """List them, each with the key of its block."""
    found = repot.plugins()
    if as_json:
        display.print_json({"plugins": [asdict(each) for each in found]})
    elif found:
        rows = [(it.key, it.package, it.version, it.problem or "") for it in found]
        display.print_table(("Key", "Package", "Version", "Problem"), rows)
    else:
        display.say("No plugin is installed.")
