"""The commands that plan or change something."""

from __future__ import annotations

import json
import shlex
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import repot
from repot.cli import display, importing, plans, recovering
from repot.cli.application import (
    CHANGES_PENDING,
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
    idle,
)
from repot.errors import RepotError

DisableRender = Annotated[bool, idle("--disable-render", why="repot renders no files.")]
_DNS_IS_CONFIG = "The `dns` block of the config says that."


class Format(StrEnum):
    text = "text"
    markdown = "markdown"


@app.command()
def prepare(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
    """Set up for plain `pulumi`, and print its shell lines."""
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
        display.print_text(f"# pulumi up --refresh --stack {stack}")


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
    format_: Annotated[
        Format, typer.Option("--format", help="With markdown, print it for a pull request.")
    ] = Format.text,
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
        explain=explain,
        on_event=display.show_event,
    )
    plans.show(planned)
    if format_ == Format.markdown:
        display.print_text(plans.as_markdown(planned))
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
    disable_render: DisableRender = False,
    skip_state: Annotated[
        bool, idle("--skip-remote-state-provision", why="The store is made only if it is missing.")
    ] = False,
    dns_provider: Annotated[str | None, idle("--dns-provider", why=_DNS_IS_CONFIG)] = None,
    dns_auto_provision: Annotated[bool, idle("--dns-auto-provision", why=_DNS_IS_CONFIG)] = False,
) -> None:
    """Refresh, plan, ask, apply and check."""
    plans.apply(
        as_json,
        lambda: repot.deploy(
            config,
            confirm=plans.confirmation("Apply this plan?", yes),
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
    disable_render: DisableRender = False,
) -> None:
    """Tear the deployment down."""
    plans.apply(
        as_json,
        lambda: repot.destroy(
            config,
            delete_data=delete_data,
            keep_data=keep_data,
            cluster_gone=cluster_gone,
            confirm=plans.confirmation("Destroy all this?", yes),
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
