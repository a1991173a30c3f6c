"""The `repot prepare` command."""

from __future__ import annotations

import json
import shlex
from dataclasses import asdict

import repot
from repot.cli import display
from repot.cli.application import (
    DEFAULT_CONFIG,
    ConfigOption,
    Json,
    app,
)


@app.command()
def prepare(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
    """Write a Pulumi project for plain `pulumi`, and print the shell lines that enter it."""
    prepared = repot.prepare(
        config, offer_key_file=display.offer_key_file, on_event=display.show_event
    )
    if as_json:
        display.print_unmasked(json.dumps(asdict(prepared), indent=2, default=str))
        return
    for name, value in prepared.environment.items():
        display.print_unmasked(f"export {name}={shlex.quote(value)}")
    display.print_text(f"cd {shlex.quote(str(prepared.directory))}")
    for stack in prepared.stacks:
        display.print_text(f"# pulumi up --stack {stack}")
