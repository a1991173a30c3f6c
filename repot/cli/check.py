"""The `repot check` command."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated

import typer

import repot
from repot.cli import display
from repot.cli.application import DEFAULT_CONFIG, ConfigOption, Finished, Json, Only, SkipCheck, app


@app.command()
def check(
    config: ConfigOption = DEFAULT_CONFIG,
    only: Only = None,
    skip_check: SkipCheck = None,
    wait: Annotated[bool, typer.Option("--wait", help="Retry, as a deploy does.")] = False,
    notebook: Annotated[
        bool,
        typer.Option("--notebook", help="Also run a cell as a temporary user. A node may start."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Check that the deployment works. Changes nothing."""
    results = repot.check(
        config,
        only=only or (),
        skip_checks=skip_check or (),
        wait=wait,
        notebook=notebook,
        on_event=display.show_event,
    )
    display.show_checks(results)
    if as_json:
        display.print_json({"checks": [asdict(each) for each in results]})
    if any(each.status == "failed" for each in results):
        raise Finished(1)
