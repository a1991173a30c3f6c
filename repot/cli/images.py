"""The `repot images` command."""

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
)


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
        marked = [f"{it.reference}  {it.unmaintained}" for it in software.images if it.unmaintained]
        if marked:
            display.print_text("\n  ".join(["\nUnmaintained", *marked]))
    if software.having("missing"):
        raise Finished(1)
