"""An import's report as people read it. It ends with what restarts, and what to run next."""

from __future__ import annotations

import io
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import repot
from repot.cli import display, sections
from repot.cli.plan_output import step_lines
from repot.cli.sections import Line, Section, titled
from repot.model.properties import short_type, urn_type


def show(report: repot.ImportReport, verbose: bool, ending: Sequence[Section] = ()) -> None:
    display.say(f"\n{_summary(report)}", "bold")
    sections.show([*_sections(report, verbose), *ending])


def as_markdown(report: repot.ImportReport, verbose: bool, ending: Sequence[Section]) -> str:
    return sections.as_markdown("Import", _summary(report), [*_sections(report, verbose), *ending])


def after_check(report: repot.ImportReport, is_offline: bool) -> list[Section]:
    """Return the end of the report of a run that wrote nothing."""
    check = "Run `repot import --dry-run`, which also checks what runs."
    return [
        titled("An import would write, for you to commit", report.to_commit),
        titled("Pipelines to disable before an import", report.pipelines or ["None was found."]),
        titled(
            "Nothing that was checked stands in the way. Nothing was written. Next",
            [check if is_offline else "Run `repot import`."],
        ),
    ]


def after_import(report: repot.ImportReport) -> list[Section]:
    pipelines = ", ".join(report.pipelines) or "any that runs `nebari deploy`"
    steps = [
        f"1. Disable Nebari's pipelines: {pipelines}.",
        "2. Add `managed_by: repot` to the config.",
        f"3. Commit it, with {' and '.join(report.to_commit)}.",
        "4. Run `repot deploy`. The way back is `repot import --undo`.",
    ]
    return [titled("Imported. Nothing that runs has changed. Next", steps)]


def _summary(report: repot.ImportReport) -> str:
    verdict = "cannot be imported yet" if report.blocked else "can be imported"
    return f"{report.deployment}, of Nebari {report.nebari_version}, {verdict}."


def _sections(report: repot.ImportReport, verbose: bool) -> Iterator[Section]:
    # The error says why an import is blocked, and a long report would push that out of sight.
    if verbose or not report.blocked:
        yield _adopted(report.adopted, verbose)
        yield titled("Data that is protected from now on", report.protected)
        yield _skipped(report.skipped, verbose)
    if report.unknown:
        yield titled(f"Unknown: {len(report.unknown)}", report.unknown, is_grave=True)
    if report.missing_stages:
        yield titled("Not checked, for want of their states", report.missing_stages)
    yield Section(f"The first deploy will change: {len(report.steps)}", _changes(report, verbose))
    if report.held:
        yield _held(report, verbose)
    if report.remains_open and not report.blocked:
        yield titled("Still open after the first deploy", report.remains_open)
    yield titled("What the first deploy restarts", report.interruptions or ["Nothing."])


def _adopted(adopted: Sequence[repot.Adopted], verbose: bool) -> Section:
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    for each in adopted:
        stage = each.urn.split("::")[0].rpartition(".")[2]
        kinds[stage][short_type(urn_type(each.urn))] += 1
    summary = [
        f"{stage}: {', '.join(f'{count} {kind}' for kind, count in sorted(counted.items()))}"
        for stage, counted in kinds.items()
    ]
    return titled(
        f"Adopted: {len(adopted)}", [it.address for it in adopted] if verbose else summary
    )


def _skipped(skipped: Sequence[repot.Skipped], verbose: bool) -> Section:
    by_reason = defaultdict(list)
    for each in skipped:
        by_reason[each.reason].append(Line(each.address, depth=1))
    lines = []
    for reason, listed in by_reason.items():
        lines += [Line(reason), *listed] if verbose else [Line(f"{len(listed)}: {reason}")]
    return Section(f"Skipped: {len(skipped)}", lines)


def _changes(report: repot.ImportReport, verbose: bool) -> list[Line]:
    by_reason: dict[str, list[Line]] = defaultdict(list)
    for step in report.steps:
        reason = report.reasons.get(step.urn, "These differ from what runs, and block the import.")
        by_reason[reason] += step_lines(step, verbose, depth=1)
    lines = [line for reason, listed in by_reason.items() for line in (Line(reason), *listed)]
    return [
        *lines,
        Line("Keycloak also gets brute-force protection and a policy for new passwords."),
    ]


def _held(report: repot.ImportReport, verbose: bool) -> Section:
    counts = Counter(step.stack for step in report.held_steps)
    lines = [Line(f"{it}: resources that wait for an upgrade: {counts[it]}") for it in report.held]
    advice = (
        "They are recorded as they run. No deploy applies them, so edits to the config do not "
        "reach them. To avoid that, upgrade with Nebari to 2025.10.1 first, and then import."
    )
    lines.append(Line(advice))
    for step in report.held_steps if verbose else ():
        lines += step_lines(step, verbose, depth=1)
    title = "Held, because this older Nebari would restart if repot's software were applied"
    return Section(title, lines)


def show_patches(report: repot.ImportReport) -> None:
    from ruamel.yaml import YAML  # On demand, to keep --help quick.

    writer, text = YAML(), io.StringIO()
    writer.width = 2**30  # Folding can damage a text with backslashes.
    writer.dump({"patches": report.patches}, text)
    display.say(
        "\nIf the config was edited since Nebari last deployed it, take that back. To keep what "
        "runs instead, add this to it. A ${VARIABLE} stands for a value that may be secret: set "
        "it. To let the first deploy change a resource, add --allow-change TYPE/NAME.\n",
        "bold",
    )
    display.say(text.getvalue(), is_wrapped=False)
