"""The commands that look at a deployment as it runs."""

from __future__ import annotations

import os
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

import repot
from repot.cli import display
from repot.cli.application import DEFAULT_CONFIG, ConfigOption, Finished, Json, Only, SkipCheck, app
from repot.errors import RepotError
from repot.model.counting import counted


@app.command()
def status(
    config: ConfigOption = DEFAULT_CONFIG,
    disable_checks: Annotated[
        bool, typer.Option("--disable-checks", help="Read only the state.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show each stack's health and last change, and the addresses."""
    found = repot.status(config, checks=not disable_checks, on_event=display.show_event)
    if as_json:
        display.print_json(asdict(found))
        return
    display.print_text(
        f"{found.deployment}, release {found.release}, with its state in {found.state_url}\n"
    )
    rows = [
        (it.stack, it.condition, str(it.resources), _local_time(it.changed_at), _health(it))
        for it in found.stacks
    ]
    display.print_table(("Stack", "Condition", "Resources", "Last change", "Checks"), rows)
    if found.urls:
        display.print_text()
        display.print_table(("Service", "Address"), found.urls.items())
    display.show_checks([each for it in found.stacks for each in it.checks if each.message])
    if found.exposures:
        display.print_text("\n  ".join(["\nNot protected", *found.exposures]))


def _local_time(time: str | None) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M %Z}" if time else ""


def _health(stack: repot.StackStatus) -> str:
    """Return the worst outcome of the stack's checks, and which of them did not run."""
    seen = {each.status for each in stack.checks}
    worst = [each for each in ("failed", "warning", "passed") if each in seen][:1]
    skipped = ", ".join(each.name for each in stack.checks if each.status == "skipped")
    return "; ".join([*worst, *([f"skipped {skipped}"] if skipped else [])])


@app.command()
def check(
    config: ConfigOption = DEFAULT_CONFIG,
    only: Only = None,
    skip_check: SkipCheck = None,
    wait: Annotated[bool, typer.Option("--wait", help="Retry, as a deploy does.")] = False,
    as_json: Json = False,
) -> None:
    """Check that the deployment works. Changes nothing."""
    results = repot.check(
        config,
        only=only or (),
        skip_checks=skip_check or (),
        wait=wait,
        on_event=display.show_event,
    )
    display.show_checks(results)
    if as_json:
        display.print_json({"checks": [asdict(each) for each in results]})
    if any(each.status == "failed" for each in results):
        raise Finished(1)


@app.command()
def outputs(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
    """Print what each stack exports, with secrets masked."""
    found = repot.outputs(config, on_event=display.show_event)
    (display.print_json if as_json else display.print_yaml)(found)


@app.command()
def kubeconfig(
    config: ConfigOption = DEFAULT_CONFIG,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write it to this new, private file.")
    ] = None,
) -> None:
    """Print a kubeconfig for the cluster that repot made."""
    if output and os.path.lexists(output):
        raise RepotError(f"{output} exists already, and may lead to other clusters. Name another.")
    text = repot.kubeconfig(config, on_event=display.show_event)
    if output is None:
        display.print_unmasked(text)
        return
    output.touch(mode=0o600, exist_ok=False)
    output.write_text(text, encoding="utf-8")
    display.say(f"Wrote {output}. Name it in KUBECONFIG.")


@app.command()
def doctor(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
    """Try this machine's tools, credentials and connections."""
    found = repot.doctor(config)
    for each in found:
        display.show_outcome(each.status, f"{each.name:12}{each.message}")
    if as_json:
        display.print_json({"checks": [asdict(each) for each in found]})
    if any(each.status == "failed" for each in found):
        raise Finished(1)


@app.command()
def support(
    config: ConfigOption = DEFAULT_CONFIG,
    output: Annotated[Path, typer.Option("--output", "-o", help="The zip to write.")] = Path(
        "nebari-support-logs.zip"
    ),
) -> None:
    """Zip the pods' logs, the events and the masked config."""
    names = repot.support(config, output=output, on_event=display.show_event)
    display.say(
        f"Wrote {output}, with {counted(len(names), 'file')}. The secrets that repot knows are "
        "masked, but logs may hold users' names and tokens. Read it before you pass it on."
    )
