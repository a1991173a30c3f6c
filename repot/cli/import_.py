"""The `repot import` command."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import repot
from repot.cli import display, import_output, sections
from repot.cli.application import (
    DEFAULT_CONFIG,
    ConfigOption,
    Format,
    FormatOption,
    Json,
    StateUrl,
    Verbose,
    Yes,
    app,
)
from repot.cli.display import agrees, print_json, show_event
from repot.errors import RepotError


def _undo(config: Path, state_url: str | None, yes: bool, as_json: bool) -> None:
    repot.undo_import(
        config,
        state_url=state_url,
        confirm=lambda: agrees("Forget repot's stacks, and go back to Nebari?", yes),
        on_event=show_event,
    )
    if as_json:
        print_json(repot.ImportReport(adopted=(), skipped=(), unknown=(), steps=()).as_json())


@app.command("import")
def import_(
    config: ConfigOption = DEFAULT_CONFIG,
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Nebari's project, or a folder of its states."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check, and write nothing.")] = False,
    offline: Annotated[
        bool, typer.Option("--offline", help="Read only the state files, and write nothing.")
    ] = False,
    state_url: StateUrl = None,
    leave_unmanaged: Annotated[
        list[str] | None,
        typer.Option(metavar="ADDRESS", help="Leave an unknown resource running. Can be repeated."),
    ] = None,
    allow_change: Annotated[
        list[str] | None,
        typer.Option(metavar="TYPE/NAME", help="Let the first deploy change it. Can be repeated."),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Give it back to Nebari.")] = False,
    verbose: Verbose = False,
    format_: FormatOption = Format.text,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Adopt a running Nebari from its OpenTofu state. Nothing that runs is changed."""
    if undo and (source or dry_run or offline or leave_unmanaged or allow_change):
        raise RepotError("--undo takes no other option than --state-url, --yes and --json.")
    if undo:
        _undo(config, state_url, yes, as_json)
        return
    if as_json and format_ == Format.markdown:
        raise RepotError("Choose one of --json and --format markdown.")

    def confirm(report: repot.ImportReport) -> bool:
        import_output.show(report, verbose)
        return agrees("\nRecord this? Nothing that runs will change.", yes)

    def print_data(report: repot.ImportReport, ending: Sequence[sections.Section]) -> None:
        if as_json:
            print_json(report.as_json())
        if format_ == Format.markdown:
            display.print_text(import_output.as_markdown(report, verbose, ending))

    try:
        report = repot.import_deployment(
            config,
            source=source,
            state_url=state_url,
            dry_run=dry_run,
            offline=offline,
            leave_unmanaged=leave_unmanaged or (),
            allow_change=allow_change or (),
            confirm=confirm,
            offer_key_file=None if yes else display.offer_key_file,
            on_event=display.show_event,
        )
    except repot.ImportBlockedError as blocked:
        import_output.show(blocked.report, verbose)
        if blocked.report.patches:
            import_output.show_patches(blocked.report)
        print_data(blocked.report, [sections.titled("Blocked", str(blocked).splitlines())])
        raise
    if dry_run or offline:
        ending = import_output.after_check(report, offline)
        import_output.show(report, verbose, ending)
    else:
        ending = import_output.after_import(report)
        sections.show(ending)
    print_data(report, ending)
