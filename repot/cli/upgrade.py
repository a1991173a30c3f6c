"""The `repot upgrade` command."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated

import typer

import repot
from repot.cli import display, plan_output
from repot.cli.application import (
    DEFAULT_CONFIG,
    AllowDataLoss,
    AllowOutage,
    ConfigOption,
    Json,
    PassEnv,
    RepositoryOption,
    SkipBackup,
    SkipCheck,
    Yes,
    app,
    idle,
)
from repot.errors import RepotError
from repot.model.upgrades import STEPS


@app.command()
def upgrade(
    step: Annotated[
        str | None,
        typer.Argument(
            metavar="[STEP]",
            help=f"One of {', '.join(STEPS)}. By default, the next.",
        ),
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    listing: Annotated[bool, typer.Option("--list", help="List the steps that are left.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Preview, and change nothing.")
    ] = False,
    back: Annotated[bool, typer.Option("--back", help="Take the step back.")] = False,
    allow_data_loss: AllowDataLoss = None,
    allow_outage: AllowOutage = None,
    skip_backup: SkipBackup = False,
    repository: RepositoryOption = None,
    pass_env: PassEnv = None,
    skip_check: SkipCheck = None,
    yes: Yes = False,
    as_json: Json = False,
    attempt_fixes: Annotated[
        bool, idle("--attempt-fixes", why="Each step makes its own edits.")
    ] = False,
) -> None:
    """Preview and take one step forward. The same command resumes it."""
    if listing and (step or back):
        raise RepotError("--list only lists. Give it without a step and --back.")
    if listing:
        _list(repot.upgrade_steps(config, on_event=display.show_event), as_json)
        return

    def show(planned: repot.Upgrade) -> None:
        plan_output.show(planned.plan)
        it = planned.step
        said = f"Takes back: {it.summary}" if back else f"{it.summary}\nThe way back: {it.way_back}"
        display.say(f"\nStep {it.name}. {said}")

    def confirm(planned: repot.Upgrade) -> bool:
        show(planned)
        return yes or display.ask("Go on?")

    with plan_output.showing_refusal(as_json):
        done = repot.upgrade(
            config,
            step=step,
            back=back,
            dry_run=dry_run,
            allow_data_loss=allow_data_loss or (),
            allow_outage=allow_outage or (),
            skip_backup=skip_backup,
            repository=repository,
            pass_env=pass_env or (),
            skip_checks=skip_check or (),
            confirm=confirm,
            on_event=display.show_event,
        )
    if as_json:
        display.print_json(done.as_json() if done else {"step": None, "plan": None, "backup": None})
    if done is None:
        display.say("Nothing to do. `repot upgrade --list` shows what is left.")
    elif dry_run:
        show(done)
        done.plan.raise_if_refused()
    else:
        display.say(f"The step {done.step.name} is {'taken back' if back else 'done'}.", "bold")


def _list(steps: list[repot.UpgradeStep], as_json: bool) -> None:
    if as_json:
        display.print_json({"steps": [asdict(each) for each in steps]})
        return
    for each in steps:
        display.print_text(
            f"{each.name}{' (under way)' if each.is_under_way else ''}: {each.summary}"
        )
    if not steps:
        display.say("No step is left.")
