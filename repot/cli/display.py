"""What the commands print. Data goes to standard output, and messages to standard error."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.prompt import Confirm
from rich.text import Text

import repot
from repot.errors import RepotError
from repot.model.properties import short_type, some_of, urn_name

_STYLES = {"create": "green", "update": "yellow", "replace": "red", "delete": "red"}
_CHECK_STYLES = {"warning": "yellow", "failed": "red", "skipped": "dim"}

# With no markup, brackets in a user's text stay as they are.
_messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2))


def show_error(error: Exception) -> None:
    _messages.print(str(error), style="red")


def show_event(event: repot.Event) -> None:
    text = f"{event.stack}: {event.message}" if event.stack else event.message
    if event.kind == "warning":
        _messages.print(f"Warning: {text}", style="yellow")
    else:
        _messages.print(text, style="dim" if event.kind == "resource" else None)


def show_report(config: Path, report: repot.Report) -> None:
    for problem in report.errors:
        _messages.print(f"{config}: {problem}", style="red")
    for problem in report.warnings:
        _messages.print(f"Warning: {config}: {problem}", style="yellow")
    if not report.errors:
        _messages.print(f"{config} is valid.")


def show_rendered(resources: Sequence[repot.RenderedResource]) -> None:
    for stack, group in groupby(resources, lambda each: each.stack):
        listed = [each for each in group if not each.type.startswith("repot:")]
        print(f"{stack}: {len(listed)} resources")
        for each in sorted(listed, key=lambda each: (urn_name(each.urn), each.type)):
            mark = " (protected)" if each.protect else ""
            print(f"  {short_type(each.type)} {urn_name(each.urn)}{mark}")


def show_software(software: repot.Software) -> None:
    def checked(each: repot.ListedImage | repot.ListedChart) -> str:
        return "".join(f"  {text}" for text in (each.status, each.detail) if text)

    for image in software.images:
        source = "" if image.origin == image.reference else f"  from {image.origin}"
        print(f"image  {image.reference}{source}{checked(image)}")
    for chart in software.charts:
        print(f"chart  {chart.name} {chart.version}  from {chart.repository}{checked(chart)}")
    if foreign := [each.name for each in software.charts if not each.images_listed]:
        say(f"The images of these charts are not listed, nor mirrored: {', '.join(foreign)}.")


def show_checks(results: Sequence[repot.CheckResult]) -> None:
    for each in results:
        line = f"{each.status:8}{each.stack.rpartition('.')[2]:9}{each.name:10} {each.message}"
        say(line.rstrip(), _CHECK_STYLES.get(each.status))


def say(text: str, style: str | None = None) -> None:
    _messages.print(text, style=style)


def show_step(step: repot.Step, indent: str = "") -> None:
    line = Text.assemble(
        indent,
        (f"{step.op:8}", _STYLES[step.op]),
        f"{step.stack.rpartition('.')[2]:9}{short_type(step.type)} {urn_name(step.urn)}",
    )
    if step.fields:
        line.append(f": {some_of(step.fields)}", "dim")
    if step.keys:
        line.append(f" (from {', '.join(step.keys)})")
    if step.data:
        line.append(" LOSES DATA", "bold red")
    if step.outage:
        line.append(" CUTS USERS OFF", "bold red")
    _messages.print(line)


def show_plan(plan: repot.Plan) -> None:
    if plan.held_stacks:
        say(f"Held, and not applied: {', '.join(plan.held_stacks)}. An upgrade would:", "bold")
        for step in plan.held:
            show_step(step, "  ")
    for step in plan.steps:
        show_step(step)
    for stack in plan.deferred:
        _messages.print(f"{stack} cannot be reached, and is planned after the stacks before it.")
    _messages.print(f"Plan {plan.id}: {_counts(plan, 'to {}')}.", style="bold")


def show_done(plan: repot.Plan) -> None:
    if plan.kept:
        say("Kept:", "bold")
    for each in plan.kept:
        say(f"  {each.kind} {each.name} ({each.id}): {each.holds}")
    _messages.print(f"Done: {_counts(plan, '{}d')}.", style="bold")


def confirmation(question: str, yes: bool) -> Callable[[repot.Plan], bool]:
    def confirm(plan: repot.Plan) -> bool:
        show_plan(plan)
        return yes or _ask(question)

    return confirm


def agrees(question: str, yes: bool) -> bool:
    """For a step that deletes nothing, and so needs no --yes in a script."""
    return yes or not sys.stdin.isatty() or _ask(question)


def offer_key_file(path: Path) -> bool:
    return sys.stdin.isatty() and _ask(
        f"The state's secrets need a passphrase. Write a new one to {path}? Keep a copy of it."
    )


def _ask(question: str) -> bool:
    try:
        return Confirm.ask(Text(question), console=_messages, default=False)
    except EOFError:
        raise RepotError("\nNobody is there to answer. Add --yes to go on unattended.") from None


def _counts(plan: repot.Plan, wording: str) -> str:
    counts = Counter(step.op for step in plan.steps)
    said = [f"{counts[op]} {wording.format(op)}" for op in _STYLES if counts[op]]
    return ", ".join(said) or "no changes"
