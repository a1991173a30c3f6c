"""The `repot restore` command."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated

import typer

import repot
from repot.cli import display, plan_output
from repot.cli.application import (
    DEFAULT_CONFIG,
    ConfigOption,
    Json,
    Parts,
    PassEnv,
    RepositoryOption,
    SkipBackup,
    Yes,
    app,
)


@app.command()
def restore(
    backup_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Of a backup. By default, the newest.")
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    only: Parts = None,
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="Just this home directory.")
    ] = None,
    group: Annotated[str | None, typer.Option(metavar="NAME", help="Just this shared one.")] = None,
    beside: Annotated[
        bool, typer.Option("--beside", help="Into a new folder within it, overwriting nothing.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace databases, and files that exist.")
    ] = False,
    skip_backup: SkipBackup = False,
    repository: RepositoryOption = None,
    pass_env: PassEnv = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Bring back a backup, or one user's directory. It reads all of it first."""

    def confirm(wanted: repot.Restoration) -> bool:
        source = wanted.backup
        display.say(f"To restore: {_subject(wanted)}, of {source.deployment} at {source.time}.")
        return yes or display.ask("Restore this?")

    done = repot.restore(
        config,
        backup_id=backup_id,
        only=only or (),
        user=user,
        group=group,
        beside=beside,
        overwrite=overwrite,
        skip_backup=skip_backup,
        repository=repository,
        pass_env=pass_env or (),
        confirm=confirm,
        confirm_plan=plan_output.confirmation("Give the services the restored secrets?", yes),
        on_event=display.show_event,
    )
    display.say(f"Restored {_subject(done)}.", "bold")
    if done.replaced:
        display.say(f"What was there before is in the backup {done.replaced}.")
    if as_json:
        display.print_json(asdict(done))


def _subject(it: repot.Restoration) -> str:
    into = f" into its folder {it.into}" if it.into else ""
    return display.plain(f"{it.folder or ', '.join(it.parts)}{into}")
