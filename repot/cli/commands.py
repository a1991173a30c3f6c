"""The commands that plan or change something."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import repot
from repot.cli import display, importing, recovering
from repot.cli.application import (
    DEFAULT_CONFIG,
    AllowDataLoss,
    AllowOutage,
    ChangedOnly,
    ConfigOption,
    Finished,
    Json,
    Only,
    SkipCheck,
    StateUrl,
    Yes,
    app,
)
from repot.errors import RepotError

CHANGES_PENDING = 2


@app.command()
def prepare(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
    """Make the state store, lock file and stacks, and print shell lines for plain `pulumi`."""
    prepared = repot.prepare(
        config, offer_key_file=display.offer_key_file, on_event=display.show_event
    )
    if as_json:
        display.print_json(asdict(prepared) | {"directory": str(prepared.directory)})
        return
    for name, value in prepared.environment.items():
        print(f"export {name}={shlex.quote(value)}")
    print(f"cd {shlex.quote(str(prepared.directory))}")
    for stack in prepared.stacks:
        print(f"# pulumi up --refresh --stack {stack}")


@app.command()
def plan(
    config: ConfigOption = DEFAULT_CONFIG,
    only: Only = None,
    changed_only: ChangedOnly = False,
    allow_data_loss: AllowDataLoss = None,
    allow_outage: AllowOutage = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Name the config keys behind each step.")
    ] = False,
    detailed_exitcode: Annotated[
        bool, typer.Option("--detailed-exitcode", help="Exit with 2 if there are changes.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Preview every stack against the live system. Changes nothing."""
    planned = repot.plan(
        config,
        only=only or (),
        changed_only=changed_only,
        allow_data_loss=allow_data_loss or (),
        allow_outage=allow_outage or (),
        explain=explain,
        on_event=display.show_event,
    )
    display.show_plan(planned)
    if as_json:
        display.print_json(planned.as_json())
    planned.raise_if_refused()
    if detailed_exitcode and (planned.steps or planned.deferred):
        raise Finished(CHANGES_PENDING)


@app.command()
def deploy(
    config: ConfigOption = DEFAULT_CONFIG,
    yes: Yes = False,
    only: Only = None,
    plan_id: Annotated[
        str | None,
        typer.Option("--plan", metavar="ID", help="Apply only if this is still the plan."),
    ] = None,
    changed_only: ChangedOnly = False,
    allow_data_loss: AllowDataLoss = None,
    allow_outage: AllowOutage = None,
    disable_checks: Annotated[
        bool, typer.Option("--disable-checks", help="Do not check that the platform answers.")
    ] = False,
    skip_check: SkipCheck = None,
    as_json: Json = False,
) -> None:
    """Refresh, plan, ask, apply and check."""
    _apply(
        as_json,
        lambda: repot.deploy(
            config,
            confirm=display.confirmation("Apply this plan?", yes),
            only=only or (),
            plan_id=plan_id,
            changed_only=changed_only,
            allow_data_loss=allow_data_loss or (),
            allow_outage=allow_outage or (),
            checks=not disable_checks,
            skip_checks=skip_check or (),
            offer_key_file=None if yes else display.offer_key_file,
            on_event=display.show_event,
        ),
    )


@app.command()
def destroy(
    config: ConfigOption = DEFAULT_CONFIG,
    yes: Yes = False,
    delete_data: Annotated[
        bool, typer.Option("--delete-data", help="Delete home directories and accounts too.")
    ] = False,
    keep_data: Annotated[
        bool, typer.Option("--keep-data", help="Keep the data, and all that it rests on.")
    ] = False,
    cluster_gone: Annotated[
        bool, typer.Option("--cluster-gone", help="Forget a cluster that no longer exists.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Tear the deployment down."""
    _apply(
        as_json,
        lambda: repot.destroy(
            config,
            delete_data=delete_data,
            keep_data=keep_data,
            cluster_gone=cluster_gone,
            confirm=display.confirmation("Destroy all this?", yes),
            on_event=display.show_event,
        ),
    )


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
        recovering.list_backups(found, as_json)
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
    recovering.run(repair, dry_run, yes, as_json)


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
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="List every resource.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Adopt a running Nebari from its OpenTofu state. Nothing that runs is changed."""
    if undo and (source or dry_run or offline or leave_unmanaged or allow_change):
        raise RepotError("--undo takes no other option than --state-url, --yes and --json.")
    if undo:
        importing.undo(config, state_url, yes, as_json)
        return
    adopt = partial(
        repot.import_deployment,
        config,
        source=source,
        state_url=state_url,
        dry_run=dry_run,
        offline=offline,
        leave_unmanaged=leave_unmanaged or (),
        allow_change=allow_change or (),
        offer_key_file=None if yes else display.offer_key_file,
        on_event=display.show_event,
    )
    importing.run(adopt, not (dry_run or offline), verbose, yes, as_json)


def _apply(as_json: bool, operation: Callable[[], repot.Plan]) -> None:
    try:
        applied = operation()
    except repot.PlanRefusedError as refused:
        display.show_plan(refused.plan)
        if as_json:
            display.print_json(refused.plan.as_json())
        raise
    display.show_done(applied)
    if as_json:
        display.print_json(applied.as_json())
