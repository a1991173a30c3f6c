"""The `repot plugin` commands."""

from __future__ import annotations

from dataclasses import asdict

import repot
from repot.cli import display
from repot.cli.application import (
    Json,
    group,
)


@group("plugin", "Look at the installed plugins.").command("list")
def list_plugins(as_json: Json = False) -> None:
    """List them, each with the key of its block."""
    found = repot.plugins()
    if as_json:
        display.print_json({"plugins": [asdict(each) for each in found]})
    elif found:
        rows = [(it.key, it.package, it.version, it.problem or "") for it in found]
        display.print_table(("Key", "Package", "Version", "Problem"), rows)
    else:
        display.say("No plugin is installed.")
