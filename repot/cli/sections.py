"""Reports as titled sections of lines, for a terminal or as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from repot.cli import display

_STYLES = {"+": "green", "!": "yellow", "-": "red"}


@dataclass(frozen=True)
class Line:
    """One line of a section, which is wrapped if it is too long."""

    text: str
    sign: str = " "  # A diff block colours a line by +, ! or -, and so does a terminal.
    depth: int = 0


@dataclass(frozen=True)
class Section:
    """A title, with its lines."""

    title: str
    lines: Sequence[Line] = ()
    is_grave: bool = False


def titled(title: str, texts: Iterable[str], is_grave: bool = False) -> Section:
    return Section(title, list(map(Line, texts)), is_grave)


def show(sections: Iterable[Section]) -> None:
    for section in sections:
        display.say(f"\n{section.title}", "bold red" if section.is_grave else "bold")
        for line in section.lines:
            display.say(_indented(line), _STYLES.get(line.sign))


def as_markdown(heading: str, summary: str, sections: Iterable[Section]) -> str:
    """Return a report as Markdown. Names and values are in code blocks, so none becomes markup."""
    parts = [f"### {heading}", summary]
    for section in sections:
        parts.append(f"#### {section.title}")
        if body := "\n".join(_signed(section.lines)):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
            parts.append(f"{fence}diff\n{body}\n{fence}")
    return "\n\n".join(parts)


def _signed(lines: Iterable[Line]) -> Iterator[str]:
    for line in lines:
        for row in display.wrapped(_indented(line), display.USUAL_WIDTH).split("\n"):
            yield line.sign + row[1:]


def _indented(line: Line) -> str:
    return "  " * (1 + line.depth) + display.plain(line.text)
