"""The `repot import` command."""

from __future__ import annotations

import io
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import repot
from repot.cli import display
from repot.cli.application import (
    DEFAULT_CONFIG,
    ConfigOption,
    Json,
    StateUrl,
    Yes,
    app,
)
from repot.cli.display import agrees, print_json, say, show_event
from repot.cli.plan_output import show_step
from repot.errors import RepotError
from repot.model.properties import short_type, urn_type


def _run(
    adopt: Callable[..., repot.ImportReport], writes: bool, verbose: bool, yes: bool, as_json: bool
) -> None:
    def confirm(report: repot.ImportReport) -> bool:
        _show_report(report, verbose)
        return agrees("\nRecord this? Nothing that runs will change.", yes)

    try:
        report = adopt(confirm=confirm)
    except repot.ImportBlockedError as blocked:
        _show_report(blocked.report, verbose)
        if as_json:
            print_json(blocked.report.as_json())
        raise
    if writes:
        _show_next_steps(report)
    else:
        _show_report(report, verbose)
        _section("An import would write, for you to commit", report.to_commit)
        _section("Pipelines to disable before an import", report.pipelines or ["None was found."])
        say("\nNothing that was checked stands in the way. Nothing was written.", "bold")
    if as_json:
        print_json(report.as_json())


def _undo(config: Path, state_url: str | None, yes: bool, as_json: bool) -> None:
    repot.undo_import(
        config,
        state_url=state_url,
        confirm=lambda: agrees("Forget repot's stacks, and go back to Nebari?", yes),
        on_event=show_event,
    )
    if as_json:
        print_json(repot.ImportReport(adopted=(), skipped=(), unknown=(), steps=()).as_json())


def _show_report(report: repot.ImportReport, verbose: bool) -> None:
    _show_adopted(report.adopted, verbose)
    _show_skipped(report.skipped)
    _section(f"Unknown: {len(report.unknown)}", report.unknown, "red" if report.unknown else "bold")
    if report.missing_stages:
        _section("Not checked, for want of their states", report.missing_stages)
    _show_first_deploy(report)
    if report.held:
        _show_held(report, verbose)
    _section("Still open after the first deploy", report.remains_open)
    if report.patches:
        _show_patches(report)


def _show_next_steps(report: repot.ImportReport) -> None:
    pipelines = ", ".join(report.pipelines) or "any that runs `nebari deploy`"
    steps = [
        f"1. Disable Nebari's pipelines: {pipelines}.",
        "2. Add `managed_by: repot` to the config.",
        f"3. Commit it, with {' and '.join(report.to_commit)}.",
        "4. Run `repot deploy`. The way back is `repot import --undo`.",
    ]
    _section("Imported. Nothing that runs has changed. Next", steps)


def _section(title: str, lines: Iterable[str], style: str = "bold") -> None:
    say(f"\n{title}", style)
    for line in lines:
        say(f"  {line}")


def _show_adopted(adopted: Sequence[repot.Adopted], verbose: bool) -> None:
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    for each in adopted:
        stage = each.urn.split("::")[0].rpartition(".")[2]
        kinds[stage][short_type(urn_type(each.urn))] += 1
    summary = [
        f"{stage}: {', '.join(f'{count} {kind}' for kind, count in sorted(counted.items()))}"
        for stage, counted in kinds.items()
    ]
    listed = [each.address for each in adopted]
    _section(f"Adopted: {len(adopted)}", listed if verbose else summary)


def _show_skipped(skipped: Sequence[repot.Skipped]) -> None:
    by_reason = defaultdict(list)
    for each in skipped:
        by_reason[each.reason].append(f"  {each.address}")
    lines = [line for reason, listed in by_reason.items() for line in (reason, *listed)]
    _section(f"Skipped: {len(skipped)}", lines)


def _show_first_deploy(report: repot.ImportReport) -> None:
    by_reason = defaultdict(list)
    for step in report.steps:
        by_reason[report.reasons.get(step.urn, "This must not happen.")].append(step)
    say(f"\nThe first deploy will change: {len(report.steps)}", "bold")
    for reason, steps in by_reason.items():
        say(f"  {reason}")
        for step in steps:
            show_step(step, "    ")
    say("  Keycloak also gets brute-force protection and a policy for new passwords.")


def _show_held(report: repot.ImportReport, verbose: bool) -> None:
    counts = Counter(step.stack for step in report.held_steps)
    _section(
        "Held, because this older Nebari would restart if repot's software were applied",
        [
            *(
                f"{stack}: resources that wait for an upgrade: {counts[stack]}"
                for stack in report.held
            ),
            "They are recorded as they run. No deploy applies them, so edits to the config do not",
            "reach them. To avoid that, upgrade with Nebari to 2025.10.1 first, and then import.",
        ],
    )
    for step in report.held_steps if verbose else ():
        show_step(step, "    ")


def _show_patches(report: repot.ImportReport) -> None:
    from ruamel.yaml import YAML  # On demand, to keep --help quick.

    writer, text = YAML(), io.StringIO()
    writer.width = 2**30  # Folding can damage a text with backslashes.
    writer.dump({"patches": report.patches}, text)
    say(
        "\nIf the config was edited since Nebari last deployed it, take that back. To keep what "
        "runs instead, add this to it. A ${VARIABLE} stands for a value that may be secret: set "
        "it. To let the first deploy change a resource, add --allow-change TYPE/NAME.\n",
        "bold",
    )
    say(text.getvalue())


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
        _undo(config, state_url, yes, as_json)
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
    _run(adopt, not (dry_run or offline), verbose, yes, as_json)
