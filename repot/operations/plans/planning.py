"""`plan`."""

from collections.abc import Collection

from repot.config.validating import DEFAULT_CONFIG, ConfigPath
from repot.engine.events import OnEvent
from repot.engine.programs import kept_loaded
from repot.guard.plan import Plan
from repot.operations.deployment import buckets
from repot.operations.deployment.identity import require_not_renamed
from repot.operations.deployment.opening import Deployment
from repot.operations.plans.planner import Planner
from repot.operations.recovery.lost_state import require_none_forgotten


@kept_loaded()
def plan(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    only: Collection[str] = (),
    changed_only: bool = False,
    allow_data_loss: Collection[str] = (),
    allow_outage: Collection[str] = (),
    explain: bool = False,
    on_event: OnEvent | None = None,
) -> Plan:
    """What `deploy` would do with the same arguments. It changes nothing.

    A refusal over data is returned as `Plan.refused`, not raised.
    """
    deployment = Deployment(config, on_event)
    require_not_renamed(deployment)  # First, since it can name the key.
    deployment.require_unclaimed()
    require_none_forgotten(deployment)
    with Planner(deployment, only, changed_only, allow_data_loss, allow_outage) as planner:
        planned = planner.combine(planner.plan_all(), explain)
    buckets.require_possible(deployment, planned)
    return planned
