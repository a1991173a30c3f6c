"""What the commands print. Data goes to standard output, and messages to standard error.

Rich and the YAML library are imported on demand, to keep --help quick.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import repot
from repot.errors import RepotError
from repot.model.counting import counted
from repot.model.properties import short_type, urn_name

if TYPE_CHECKING:
    from rich.console import Console

    from repot.cli.progress import Board

_CHECK_STYLES = {"warning": "yellow", "failed": "red", "skipped": "dim"}


@cache
def _console() -> Console:
    from rich.console import Console

    # With no markup, brackets in a user's text stay as they are.
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@cache
def _board() -> Board:
    from repot.cli.progress import Board

    return Board(_console())


def end_progress() -> None:
    if _board.cache_info().currsize:
        _board().clear()


def plain(text: str) -> str:
    """A name on one line, with nothing that a terminal would obey."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def print_json(data: Any) -> None:
    end_progress()
    print(json.dumps(data, indent=2))


def print_yaml(data: Any) -> None:
    from ruamel.yaml import YAML

    YAML().dump(data, sys.stdout)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """No cell is cut or wrapped, so that `grep` finds whole names."""
    lines = [headings, *([plain(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def say(text: str, style: str | None = None) -> None:
    end_progress()
    _console().print(text, style=style)


def show_event(event: repot.Event) -> None:
    text = f"{event.stack}: {event.message}" if event.stack else event.message
    if event.kind == "warning":
        _console().print(f"Warning: {text}", style="yellow")
    elif event.stack and event.kind != "notice" and _console().is_interactive:
        _board().note(event.stack, event)
    else:
        _console().print(text)


def show_report(config: Path, report: repot.Report) -> None:
    for problem in report.errors:
        say(f"{config}: {problem}", "red")
    for problem in report.warnings:
        say(f"Warning: {config}: {problem}", "yellow")
    if not report.errors:
        say(f"{config} is valid.")


def show_rendered(resources: Sequence[repot.RenderedResource]) -> None:
    for stack, group in groupby(resources, lambda each: each.stack):
        listed = [each for each in group if not each.type.startswith("repot:")]
        print(f"{stack}: {counted(len(listed), 'resource')}")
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
        show_outcome(each.status, f"{each.stack.rpartition('.')[2]:9}{each.name:10} {each.message}")


def show_outcome(status: str, text: str) -> None:
    say(f"{status:8}{text}".rstrip(), _CHECK_STYLES.get(status))


def agrees(question: str, yes: bool) -> bool:
    """For a step that deletes nothing, and so needs no --yes in a script."""
    return yes or not sys.stdin.isatty() or ask(question)


def offer_key_file(path: Path) -> bool:
    return sys.stdin.isatty() and ask(
        f"The state's secrets need a passphrase. Write a new one to {path}? Keep a copy of it."
    )


def ask(question: str) -> bool:
    from rich.prompt import Confirm
    from rich.text import Text

    end_progress()
    try:
        return Confirm.ask(Text(question), console=_console(), default=False)
    except EOFError:
        raise RepotError("\nNobody is there to answer. Add --yes to go on unattended.") from None


def prompt(question: str, default: str | None, choices: list[str] | None) -> str:
    from rich.prompt import Prompt
    from rich.text import Text

    asked = Prompt(Text(question), console=_console(), choices=choices, case_sensitive=False)
    asked.show_default = bool(default)
    try:
        while not (answer := asked(default=default or "")) and default is None:
            pass
    except EOFError:
        raise RepotError("\nNobody is there to answer. Give the flags instead.") from None
    return answer
