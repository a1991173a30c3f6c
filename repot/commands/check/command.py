"""Runs a deploy's checks on a running deployment, with no deploy."""

from collections.abc import Collection

from repot.commands.check.checks import CheckResult, notebook_result, results_of, skipped_checks
from repot.commands.plan.selection import chosen_stages
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment.open import open_deployed
from repot.engine.events import OnEvent


def check(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    only: Collection[str] = (),
    skip_checks: Collection[str] = (),
    wait: bool = False,
    notebook: bool = False,
    on_event: OnEvent | None = None,
) -> list[CheckResult]:
    """Run the checks that follow each stack of a deploy. It takes no lease.

    It changes nothing, but that `isolation` runs one short Job.
    With `notebook`, a temporary user also starts a server, which may start a node.
    A check that fails does not raise. With `wait`, it is tried for as long as in a deploy.
    """
    skipped = skipped_checks(skip_checks)
    deployment = open_deployed(config, on_event)
    stages = chosen_stages(deployment, only)
    results: list[CheckResult] = []
    for stage in stages:
        results += results_of(deployment, stage, skipped, wait)
    if notebook:
        results.append(notebook_result(deployment, skipped))
    return results
