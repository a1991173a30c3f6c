"""The `repot outputs` command."""

from __future__ import annotations

import repot
from repot.cli import display
from repot.cli.application import DEFAULT_CONFIG, ConfigOption, Json, app


@app.command()
def outputs(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
    """Print what each stack exports, with secrets masked."""
    found = repot.outputs(config, on_event=display.show_event)
    (display.print_json if as_json else display.print_yaml)(found)
