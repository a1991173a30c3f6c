"""The `repot backup` command."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated

import typer

import repot
from repot.cli import display
from repot.cli.application import (
    DEFAULT_CONFIG,
    ConfigOption,
    Json,
    Parts,
    PassEnv,
    RepositoryOption,
    app,
)
from repot.errors import RepotError


@app.command()
def backup(
    config: ConfigOption = DEFAULT_CONFIG,
    listing: Annotated[
        bool, typer.Option("--list", help="List the backups, and make none.")
    ] = False,
    only: Parts = None,
    repository: RepositoryOption = None,
    pass_env: PassEnv = None,
    as_json: Json = False,
) -> None:
    """Back up home directories, accounts, databases and secrets, with restic."""
    if listing and only:
        raise RepotError("--list shows every part. Give it without --only.")
    if listing:
        found = repot.list_backups(
            config, repository=repository, pass_env=pass_env or (), on_event=display.show_event
        )
        _list(found, as_json)
        return
    made = repot.backup(
        config,
        only=only or (),
        repository=repository,
        pass_env=pass_env or (),
        on_event=display.show_event,
    )
    display.say(f"Made the backup {made.id}.", "bold")
    if as_json:
        display.print_json(asdict(made))


def _list(found: list[repot.DataBackup], as_json: bool) -> None:
    if as_json:
        display.print_json({"backups": [asdict(each) for each in found]})
        return
    rows = [
        (
            it.id,
            it.deployment,
            it.origin,
            it.release,
            it.reason,
            " ".join(it.snapshots),
            " ".join(it.missing),
        )
        for it in found
    ]
    display.print_table(
        ("ID", "Deployment", "Origin", "Release", "Reason", "Parts", "Missing"), rows
    )
