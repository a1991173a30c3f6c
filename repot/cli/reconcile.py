"""The `repot reconcile` command."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated

import typer

import repot
from repot.cli import display, plan_output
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
from repot.cli.drift import _show_drift

_STATUSES = {"failed": ERROR, "refused": REFUSED}
_WAITING = ("pending", "awaiting-approval")


class Mode(StrEnum):
    """What `reconcile` does about a difference that it finds."""

    auto = "auto"
    approve = "approve"
    report = "report"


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
    """Make one pass of GitOps: apply the config and repair drift, wait for approval, or report."""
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
        plan_output.show(result.plan)
    _show_drift(result.drift)
    status = CHANGES_PENDING if result.outcome in _WAITING else _STATUSES.get(result.outcome)
    said = f"Outcome: {result.outcome}. {result.message}".strip()
    display.say(said, "red" if result.outcome in _STATUSES else "bold")
    if as_json:
        display.print_json(result.as_json())
    if status:
        raise Finished(status)
