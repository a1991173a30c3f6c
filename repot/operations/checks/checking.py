"""The checks alone, on a deployment that stands."""

from collections.abc import Collection

from repot.config.validating import DEFAULT_CONFIG, ConfigPath
from repot.engine.events import OnEvent
from repot.operations.checks import CheckResult, results_of, skipped_checks
from repot.operations.deployment.opening import open_deployed
from repot.operations.plans.choosing import chosen_stages


def check(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    only: Collection[str] = (),
    skip_checks: Collection[str] = (),
    wait: bool = False,
    on_event: OnEvent | None = None,
) -> list[CheckResult]:
    """Run the checks that follow each stack of a deploy. It takes no lease.

    It changes nothing, but that `isolation` runs one short Job.
    A check that fails does not raise. With `wait`, it is tried for as long as in a deploy.
    """
    skipped = skipped_checks(skip_checks)
    deployment = open_deployed(config, on_event)
    stages = chosen_stages(deployment, only)
    return [each for stage in stages for each in results_of(deployment, stage, skipped, wait)]
