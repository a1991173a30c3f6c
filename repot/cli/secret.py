"""The commands for generated secrets, and for the state's key."""

from __future__ import annotations

import os
import sys
from dataclasses import asdict
from typing import Annotated

import typer

import repot
from repot.cli import display, plan_output
from repot.cli.application import DEFAULT_CONFIG, ConfigOption, Json, Yes, group
from repot.errors import RepotError

NEW_PASSPHRASE_VARIABLE = "REPOT_NEW_PASSPHRASE"

secret = group("secret", "List, reveal or rotate secrets, or re-key the state.")
Name = Annotated[str, typer.Argument(metavar="NAME", help="As `repot secret list` gives it.")]


@secret.command("list")
def list_secrets(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
    """List the generated secrets, without their values."""
    found = repot.list_secrets(config, on_event=display.show_event)
    if as_json:
        display.print_json({"secrets": [asdict(each) for each in found]})
    else:
        rows = [(each.name, "yes" if each.can_rotate else "no", each.holds) for each in found]
        display.print_table(("Name", "Rotates", "What it is"), rows)


@secret.command()
def show(name: Name, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Print one secret in clear."""
    display.print_unmasked(repot.reveal_secret(config, name=name, on_event=display.show_event))


@secret.command()
def rotate(
    name: Name, config: ConfigOption = DEFAULT_CONFIG, yes: Yes = False, as_json: Json = False
) -> None:
    """Draw one secret anew, and deploy it to all that uses it."""
    confirm = plan_output.confirmation("Apply this plan?", yes)
    plan_output.apply(
        as_json,
        lambda: repot.rotate_secret(
            config, name=name, confirm=confirm, on_event=display.show_event
        ),
    )


@secret.command()
def rekey(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Encrypt every stack with a new passphrase, typed or from REPOT_NEW_PASSPHRASE."""
    new = os.environ.get(NEW_PASSPHRASE_VARIABLE)
    if new is None and not sys.stdin.isatty():
        raise RepotError(f"Give the new passphrase in {NEW_PASSPHRASE_VARIABLE}.")
    if new is None:
        new = typer.prompt("New passphrase", hide_input=True, confirmation_prompt=True, err=True)
    repot.rekey(config, new_passphrase=new, on_event=display.show_event)
