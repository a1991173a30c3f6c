"""The `repot render` command."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated

import repot
from repot.cli import display
from repot.cli.application import (
    DEFAULT_CONFIG,
    ConfigOption,
    Json,
    app,
    idle,
)


@app.command()
def render(
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: Json = False,
    dry_run: Annotated[bool, idle("--dry-run", why="`render` never writes a file.")] = False,
) -> None:
    """List what would be declared, offline."""
    resources = repot.render(config)
    if as_json:
        display.print_json({"resources": [asdict(each) for each in resources]})
    else:
        display.show_rendered(resources)
