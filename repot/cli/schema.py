"""The `repot schema` command."""

from __future__ import annotations

import repot
from repot.cli import display
from repot.cli.application import (
    app,
)


@app.command()
def schema() -> None:
    """Print the config's JSON Schema, for an editor."""
    display.print_json(repot.schema())
