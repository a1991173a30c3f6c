"""Works out what a deploy would do, and changes nothing."""

from collections.abc import Collection

from repot.commands.plan.planner import Planner
from repot.commands.recover.lost_state import require_none_forgotten
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment import buckets
from repot.deployment.deployment import Deployment
from repot.deployment.open import open_deployment
from repot.deployment.set_once_keys import require_not_renamed
from repot.engine.events import OnEvent
from repot.engine.fork_client import shared_fork_server
from repot.guard.plan import Plan


@shared_fork_server()
def plan(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    only: Collection[str] = (),
    changed_only: bool = False,
    allow_data_loss: Collection[str] = (),
    allow_outage: Collection[str] = (),
    explain: bool = False,
    policy_packs: Collection[ConfigPath] = (),
    on_event: OnEvent | None = None,
) -> Plan:
    """Return what `deploy` would do with the same arguments. It changes nothing.

    A refusal over data is returned as `Plan.refused`, not raised.
    """
    deployment = open_deployment(config, on_event)
    return plan_deployment(
        deployment, only, changed_only, allow_data_loss, allow_outage, explain, policy_packs
    )


def plan_deployment(
    deployment: Deployment,
    only: Collection[str] = (),
    changed_only: bool = False,
    allow_data_loss: Collection[str] = (),
    allow_outage: Collection[str] = (),
    explain: bool = False,
    policy_packs: Collection[ConfigPath] = (),
) -> Plan:
    """Plan a deployment that is open already."""
    require_not_renamed(deployment)  # First, since it can name the key.
    deployment.require_no_unknown_platform()
    require_none_forgotten(deployment)
    with Planner(
        deployment, only, changed_only, allow_data_loss, allow_outage, policy_packs
    ) as planner:
        planned = planner.combine(planner.plan_all(), explain)
    buckets.require_possible(deployment, planned)
    return planned
