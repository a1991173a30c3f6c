"""The `repot support` command."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import repot
from repot.cli import display
from repot.cli.application import DEFAULT_CONFIG, ConfigOption, app
from repot.model.plurals import counted


@app.command()
def support(
    config: ConfigOption = DEFAULT_CONFIG,
    output: Annotated[Path, typer.Option("--output", "-o", help="The zip to write.")] = Path(
        "nebari-support-logs.zip"
    ),
) -> None:
    """Zip the pods' logs, the events and the masked config."""
    names = repot.support(config, output=output, on_event=display.show_event)
    display.say(
        f"Wrote {output}, with {counted(len(names), 'file')}. The secrets that repot knows are "
        "masked, but logs may hold users' names and tokens. Read it before you pass it on."
    )
