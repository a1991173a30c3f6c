"""The commands that a pipeline or a schedule runs, and the one that writes those."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated

import typer

import repot
from repot.cli import display, plans
from repot.cli.application import (
    CHANGES_PENDING,
    DEFAULT_CONFIG,
    ERROR,
    REFUSED,
    AllowDataLoss,
    AllowOutage,
    ConfigOption,
    Finished,
    Json,
    app,
)
from repot.model.properties import some_of

_STATUSES = {"failed": ERROR, "refused": REFUSED}
_WAITING = ("pending", "awaiting-approval")


class Mode(StrEnum):
    auto = "auto"
    approve = "approve"
    report = "report"


@app.command()
def drift(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
    """List what was changed or deleted by hand, and exit with 2 if anything was."""
    found = repot.drift(config, on_event=display.show_event)
    _show_drift(found)
    if as_json:
        display.print_json({"drift": [each.as_json() for each in found]})
    if found:
        display.say(
            "`repot reconcile` puts it back. To keep a change, put it in the config.", "bold"
        )
        if any(each.change == "granted" for each in found):
            display.say("A granted role stays until you remove it in Keycloak.", "bold")
        raise Finished(CHANGES_PENDING)
    display.say("Nothing has drifted.", "bold")


def _show_drift(found: Sequence[repot.Drift]) -> None:
    for each in found:
        within = f" in the release {each.release}" if each.release else ""
        fields = f": {some_of(each.fields)}" if each.fields else ""
        stage = each.stack.rpartition(".")[2]
        display.say(display.plain(f"{each.change:8}{stage:9}{each.resource}{within}{fields}"))


@app.command()
def reconcile(
    config: ConfigOption = DEFAULT_CONFIG,
    mode: Annotated[
        Mode, typer.Option(help="Apply at once (auto), only an approved plan, or never (report).")
    ] = Mode.approve,
    approve: Annotated[
        str | None,
        typer.Option(metavar="ID", envvar="REPOT_APPROVE", help="The plan that may be applied."),
    ] = None,
    allow_data_loss: AllowDataLoss = None,
    allow_outage: AllowOutage = None,
    teardown: Annotated[
        bool, typer.Option("--teardown", help="Destroy, in place of deploying.")
    ] = False,
    delete_data: Annotated[bool, typer.Option("--delete-data", help="As for `destroy`.")] = False,
    keep_data: Annotated[bool, typer.Option("--keep-data", help="As for `destroy`.")] = False,
    output: Annotated[
        list[str] | None,
        typer.Option(metavar="[KEY=]STACK.NAME", help="An output to write. Can be repeated."),
    ] = None,
    outputs_to: Annotated[
        str | None, typer.Option(metavar="[NAMESPACE/]NAME", help="The Secret for the outputs.")
    ] = None,
    status_to: Annotated[
        str | None, typer.Option(metavar="[NAMESPACE/]NAME", help="A ConfigMap for the status.")
    ] = None,
    publish_here: Annotated[
        bool, typer.Option("--publish-here", help="Write both in the cluster that runs this pod.")
    ] = False,
    as_json: Json = False,
) -> None:
    """One pass of GitOps: apply the config and repair drift, wait for approval, or report."""
    result = repot.reconcile(
        config,
        mode=mode.value,
        approve=approve,
        allow_data_loss=allow_data_loss or (),
        allow_outage=allow_outage or (),
        teardown=teardown,
        delete_data=delete_data,
        keep_data=keep_data,
        outputs=output or (),
        outputs_to=outputs_to,
        status_to=status_to,
        publish_here=publish_here,
        on_event=display.show_event,
    )
    if result.plan:
        plans.show(result.plan)
    _show_drift(result.drift)
    status = CHANGES_PENDING if result.outcome in _WAITING else _STATUSES.get(result.outcome)
    said = f"Outcome: {result.outcome}. {result.message}".strip()
    display.say(said, "red" if result.outcome in _STATUSES else "bold")
    if as_json:
        display.print_json(result.as_json())
    if status:
        raise Finished(status)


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
