"""The `repot info` command."""

from __future__ import annotations

from dataclasses import asdict

import repot
from repot.cli import display
from repot.cli.application import (
    Json,
    app,
)


@app.command()
def info(as_json: Json = False) -> None:
    """Print the versions of repot, its SDKs and its plugins."""
    (display.print_json if as_json else display.print_yaml)(asdict(repot.info()))
