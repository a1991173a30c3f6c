"""The `repot recover` command."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Annotated

import typer

import repot
from repot.cli import display
from repot.cli.application import (
    DEFAULT_CONFIG,
    ConfigOption,
    Json,
    StateUrl,
    Yes,
    app,
)
from repot.errors import RepotError


def _list_backups(backups: Sequence[repot.StateBackup], as_json: bool) -> None:
    if as_json:
        display.print_json({"backups": [asdict(each) for each in backups]})
    elif backups:
        display.print_text("\n".join(each.id for each in backups))
    else:
        display.say("There are no backups.")


def _run(
    recover: Callable[..., list[repot.Repair]], dry_run: bool, yes: bool, as_json: bool
) -> None:
    def confirm(repairs: Sequence[repot.Repair]) -> bool:
        _show(repairs)
        return display.agrees("Put this right?", yes)

    repairs = recover(dry_run=dry_run, confirm=confirm)
    if not repairs:
        display.say("Nothing needs repair.", "bold")
    elif dry_run:
        _show(repairs)
    else:
        display.say("Recovered. Run the command that was cut short again, or `repot plan`.", "bold")
    if as_json:
        shown = [{"kind": r.kind, "stack": r.stack, "message": r.message} for r in repairs]
        display.print_json({"repairs": shown})


def _show(repairs: Sequence[repot.Repair]) -> None:
    for each in repairs:
        display.say(each.message)


@app.command()
def recover(
    config: ConfigOption = DEFAULT_CONFIG,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List, and repair nothing.")] = False,
    backups: Annotated[bool, typer.Option("--backups", help="List the state's backups.")] = False,
    restore: Annotated[
        list[str] | None,
        typer.Option(metavar="BACKUP", help="Restore a stack's state from it. Can be repeated."),
    ] = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Read what state lacks from the live deployment.")
    ] = False,
    state_url: StateUrl = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Put right what a crash left, or bring back lost state. It deletes no data."""
    if backups and (restore or rebuild):
        raise RepotError("--backups only lists. Give it without --restore and --rebuild.")
    if backups:
        found = repot.state_backups(config, state_url=state_url, on_event=display.show_event)
        _list_backups(found, as_json)
        return
    repair = partial(
        repot.recover,
        config,
        restore=restore or (),
        rebuild=rebuild,
        offer_key_file=None if yes else display.offer_key_file,
        state_url=state_url,
        on_event=display.show_event,
    )
    _run(repair, dry_run, yes, as_json)
