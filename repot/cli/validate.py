"""The `repot validate` command."""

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
