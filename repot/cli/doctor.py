"""The `repot doctor` command."""

from __future__ import annotations

from dataclasses import asdict

import repot
from repot.cli import display
from repot.cli.application import DEFAULT_CONFIG, ConfigOption, Finished, Json, app


@app.command()
def doctor(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
    """Try this machine's tools, credentials and connections."""
    found = repot.doctor(config)
    for each in found:
        display.show_outcome(each.status, f"{each.name:12}{each.message}")
    if as_json:
        display.print_json({"checks": [asdict(each) for each in found]})
    if any(each.status == "failed" for each in found):
        raise Finished(1)
