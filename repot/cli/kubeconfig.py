"""The `repot kubeconfig` command."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import typer

import repot
from repot.cli import display
from repot.cli.application import DEFAULT_CONFIG, ConfigOption, app
from repot.errors import RepotError


@app.command()
def kubeconfig(
    config: ConfigOption = DEFAULT_CONFIG,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write it to this new, private file.")
    ] = None,
) -> None:
    """Print a kubeconfig for the cluster that repot made."""
    if output and os.path.lexists(output):
        raise RepotError(f"{output} exists already, and may lead to other clusters. Name another.")
    text = repot.kubeconfig(config, on_event=display.show_event)
    if output is None:
        display.print_unmasked(text)
        return
    output.touch(mode=0o600, exist_ok=False)
    output.write_text(text, encoding="utf-8")
    display.say(f"Wrote {output}. Name it in KUBECONFIG.")
