"""The commands that only look, and need no plan."""

from __future__ import annotations

import sys
from dataclasses import asdict
from typing import Annotated

import typer
from ruamel.yaml import YAML

import repot
from repot.cli import display
from repot.cli.application import DEFAULT_CONFIG, ConfigOption, Finished, Json, Only, SkipCheck, app


@app.command()
def validate(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
    """Check the config, offline."""
    report = repot.validate(config)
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
        YAML().dump(resolved, sys.stdout)


@app.command()
def render(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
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
def check(
    config: ConfigOption = DEFAULT_CONFIG,
    only: Only = None,
    skip_check: SkipCheck = None,
    wait: Annotated[bool, typer.Option("--wait", help="Retry, as a deploy does.")] = False,
    as_json: Json = False,
) -> None:
    """Check that the deployment works. Changes nothing."""
    results = repot.check(
        config,
        only=only or (),
        skip_checks=skip_check or (),
        wait=wait,
        on_event=display.show_event,
    )
    display.show_checks(results)
    if as_json:
        display.print_json({"checks": [asdict(each) for each in results]})
    if any(each.status == "failed" for each in results):
        raise Finished(1)
