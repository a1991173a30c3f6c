"""A plan as people read it: what hurts first, and then the rest by component."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import repot
from repot.cli import display
from repot.model.properties import short_type, some_of, urn_name
from repot.model.stages import STAGES

_STYLES = {"create": "green", "update": "yellow", "replace": "red", "delete": "red"}
# A diff block colours its lines by these.
_SIGNS = {"create": "+", "update": "!", "replace": "-", "delete": "-"}
_MOST_LISTED, _KINDS_NAMED = 5, 3


@dataclass(frozen=True)
class _Line:
    text: str
    op: str | None = None


@dataclass(frozen=True)
class _Section:
    title: str
    lines: list[_Line]
    is_grave: bool = False


def show(plan: repot.Plan) -> None:
    for section in _sections(plan):
        display.say(f"\n{section.title}", "bold red" if section.is_grave else "bold")
        _show_lines(section.lines, "  ")
    display.say(f"\nPlan {plan.id}: {_counts(plan.steps, 'to {}')}.", "bold")


def show_step(step: repot.Step, indent: str) -> None:
    _show_lines(_step_lines(step, with_stack=True), indent)


def as_markdown(plan: repot.Plan) -> str:
    """Return a plan as Markdown. Names and values are in code blocks, so none becomes markup."""
    verdict = " **It is refused.**" if plan.refused else ""
    parts = [f"### Plan `{plan.id}`", f"{_counts(plan.steps, 'to {}').capitalize()}.{verdict}"]
    refusals = [_Line(str(each), "delete") for each in plan.refusals]
    for section in (*([_Section("Refused", refusals)] if refusals else ()), *_sections(plan)):
        lines = (f"{_SIGNS.get(it.op or '', ' ')} {display.plain(it.text)}" for it in section.lines)
        body = "\n".join(lines)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
        parts += [f"#### {section.title}", f"{fence}diff\n{body}\n{fence}"]
    return "\n\n".join(parts)


def confirmation(question: str, yes: bool) -> Callable[[repot.Plan], bool]:
    def confirm(plan: repot.Plan) -> bool:
        show(plan)
        return yes or display.ask(question)

    return confirm


@contextmanager
def showing_refusal(as_json: bool) -> Iterator[None]:
    try:
        yield
    except repot.PlanRefusedError as refused:
        show(refused.plan)
        if as_json:
            display.print_json(refused.plan.as_json())
        raise


def apply(as_json: bool, operation: Callable[[], repot.Plan]) -> None:
    with showing_refusal(as_json):
        applied = operation()
    if applied.kept:
        display.say("Kept:", "bold")
    for each in applied.kept:
        display.say(f"  {each.kind} {each.name} ({each.id}): {each.holds}")
    display.say(f"Done: {_counts(applied.steps, '{}d')}.", "bold")
    if as_json:
        display.print_json(applied.as_json())


def _sections(plan: repot.Plan) -> Iterator[_Section]:
    rest = list(plan.steps)
    graves: dict[str, Callable[[repot.Step], object]] = {
        "Loses data": lambda step: step.data,
        "Cuts users off": lambda step: step.outage,
        "Restarts pods": lambda step: step.restarts,
    }
    for title, applies in graves.items():
        if found := [step for step in rest if applies(step)]:
            yield _Section(
                title, _listed(found), is_grave=any(it.data or it.outage for it in found)
            )
        rest = [step for step in rest if not applies(step)]
    for stage in STAGES:
        if found := [step for step in rest if _stage(step) == stage]:
            yield _Section(f"Stack {stage}", list(_by_component(found)))
    if plan.deferred:
        title = "Out of reach, and planned once the stacks before them are deployed"
        yield _Section(title, list(map(_Line, plan.deferred)))
    if plan.held_stacks:
        stacks = _Line(f"{', '.join(plan.held_stacks)}. An upgrade would:")
        yield _Section("Held, and not applied", [stacks, *_listed(plan.held)])


def _listed(steps: Iterable[repot.Step]) -> list[_Line]:
    return [line for step in steps for line in _step_lines(step, with_stack=True)]


def _by_component(steps: Iterable[repot.Step]) -> Iterator[_Line]:
    groups = defaultdict(list)
    for step in steps:
        outermost, is_nested, _ = step.urn.split("::")[2].partition("$")
        groups[short_type(outermost) if is_nested else "Others"].append(step)
    for component, own in sorted(groups.items()):
        yield _Line(component)
        created = [step for step in own if step.op == "create" and not step.keys]
        summed = created if len(created) > _MOST_LISTED else []
        for step in (each for each in own if each not in summed):
            yield from (_Line(f"  {it.text}", it.op) for it in _step_lines(step, with_stack=False))
        if kinds := Counter(short_type(step.type) for step in summed):
            commonest = kinds.most_common(_KINDS_NAMED)
            counted = ", ".join(f"{count} {kind}" for kind, count in commonest)
            more = len(summed) - sum(count for _, count in commonest)
            yield _Line(f"  {'create':8}{counted}{f' and {more} more' if more else ''}", "create")


def _step_lines(step: repot.Step, with_stack: bool) -> Iterator[_Line]:
    stack = f"{_stage(step):9}" if with_stack else ""
    cause = f" (from {', '.join(step.keys)})" if step.keys else ""
    yield _Line(f"{step.op:8}{stack}{short_type(step.type)} {urn_name(step.urn)}{cause}", step.op)
    indent = " " * (10 + len(stack))
    for each in step.values:
        yield _Line(f"{indent}{each.field}: {each.old or 'unset'} -> {each.new or 'unset'}")
    shown = {each.field for each in step.values}
    if others := [each for each in step.fields if each not in shown]:
        yield _Line(f"{indent}{some_of(others)}")


def _show_lines(lines: Iterable[_Line], indent: str) -> None:
    for line in lines:
        display.say(f"{indent}{display.plain(line.text)}", _STYLES.get(line.op or ""))


def _stage(step: repot.Step) -> str:
    return step.stack.rpartition(".")[2]


def _counts(steps: Sequence[repot.Step], wording: str) -> str:
    counts = Counter[str](step.op for step in steps)
    said = [f"{counts[op]} {wording.format(op)}" for op in _STYLES if counts[op]]
    return ", ".join(said) or "no changes"
