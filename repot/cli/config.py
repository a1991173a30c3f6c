"""The `repot config` command."""

from __future__ import annotations

import repot
from repot.cli import display
from repot.cli.application import (
    DEFAULT_CONFIG,
    ConfigOption,
    Json,
    app,
)


@app.command("config")
def show_config(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
    """Print the config with its defaults, and with secrets masked."""
    resolved = repot.resolved_config(config)
    if as_json:
        display.print_json(resolved)
    else:
        display.print_yaml(resolved)
