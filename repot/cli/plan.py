"""The `repot plan` command."""

from __future__ import annotations

from typing import Annotated

import typer

import repot
from repot.cli import display, plan_output
from repot.cli.application import (
    CHANGES_PENDING,
    DEFAULT_CONFIG,
    AllowDataLoss,
    AllowOutage,
    ChangedOnly,
    ConfigOption,
    Finished,
    Format,
    FormatOption,
    Json,
    Only,
    PolicyPacks,
    Verbose,
    app,
)
from repot.errors import RepotError


@app.command()
def plan(
    config: ConfigOption = DEFAULT_CONFIG,
    only: Only = None,
    changed_only: ChangedOnly = False,
    allow_data_loss: AllowDataLoss = None,
    allow_outage: AllowOutage = None,
    policy_pack: PolicyPacks = None,
    verbose: Verbose = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Name the config keys behind each step.")
    ] = False,
    detailed_exitcode: Annotated[
        bool, typer.Option("--detailed-exitcode", help="Exit with 2 if there are changes.")
    ] = False,
    format_: FormatOption = Format.text,
    as_json: Json = False,
) -> None:
    """Preview every stack against the live system. Changes nothing."""
    if as_json and format_ == Format.markdown:
        raise RepotError("Choose one of --json and --format markdown.")
    planned = repot.plan(
        config,
        only=only or (),
        changed_only=changed_only,
        allow_data_loss=allow_data_loss or (),
        allow_outage=allow_outage or (),
        policy_packs=policy_pack or (),
        explain=explain,
        on_event=display.show_event,
    )
    plan_output.show(planned, verbose)
    if format_ == Format.markdown:
        display.print_text(plan_output.as_markdown(planned, verbose))
    if as_json:
        display.print_json(planned.as_json())
    planned.raise_if_refused()
    if detailed_exitcode and (planned.steps or planned.deferred):
        raise Finished(CHANGES_PENDING)
