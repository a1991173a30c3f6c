"""What `repot recover` prints."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict

import repot
from repot.cli import display


def list_backups(backups: Sequence[repot.StateBackup], as_json: bool) -> None:
    if as_json:
        display.print_json({"backups": [asdict(each) for each in backups]})
    elif backups:
        display.print_text("\n".join(each.id for each in backups))
    else:
        display.say("There are no backups.")


def run(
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
