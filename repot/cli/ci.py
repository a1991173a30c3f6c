"""The `repot ci` command."""

from __future__ import annotations

from typing import Annotated

import typer

import repot
from repot.cli import display
from repot.cli.application import (
    DEFAULT_CONFIG,
    ConfigOption,
    Json,
    app,
)


@app.command()
def ci(
    kind: Annotated[
        str | None,
        typer.Argument(
            metavar="[KIND]", help="github-actions, gitlab-ci or cronjob. By default, `ci_cd.type`."
        ),
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    install: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Where pip gets repot. By default, this one's Git commit."
        ),
    ] = None,
    git_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The config's repository. By default, origin.")
    ] = None,
    schedule: Annotated[
        str | None, typer.Option(metavar="CRON", help="When to look for drift, or to reconcile.")
    ] = None,
    image: Annotated[
        str | None, typer.Option(metavar="NAME", help="The image that a CronJob is to run.")
    ] = None,
    plan_pull_requests: Annotated[
        bool,
        typer.Option("--plan-pull-requests", help="It gives any branch the deploy's credentials."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Write a pipeline or a CronJob. It overwrites nothing."""
    made = repot.generate_ci(
        config,
        kind=kind,
        install=install,
        git_url=git_url,
        schedule=schedule,
        image=image,
        plan_pull_requests=plan_pull_requests,
    )
    for file in made.files:
        display.say(f"Wrote {file}")
    for number, step in enumerate(made.next_steps, 1):
        display.say(f"{number}. {step}")
    if as_json:
        display.print_json({"files": list(map(str, made.files)), "next_steps": made.next_steps})
