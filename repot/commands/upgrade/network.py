"""The step for the safe defaults that replace a running cluster's nodes."""

from repot.clouds.registry import CLOUDS
from repot.commands.upgrade.runner import UpgradeTarget
from repot.commands.upgrade.steps import Step
from repot.guard.plan import Plan
from repot.model.upgrades import HARDEN, NETWORK, NODES, RELEASE

# On any other, it can be done only at creation, or is not repot's to do.


class Network(Step):
    """The step for the safe defaults that replace nodes."""

    name = NETWORK
    way_back = "There is none. The backup that is made first has the data as it was."
    after = (RELEASE, HARDEN, NODES)
    has_way_back = False

    @property
    def summary(self) -> str:  # type: ignore[override]
        what = CLOUDS[self.deployment.config.provider].network_step
        return f"{what} The platform is down until the new nodes join."

    def is_due(self) -> bool:
        is_possible = CLOUDS[self.deployment.config.provider].network_step is not None
        return is_possible and NETWORK not in self.runner.upgrades.done

    def preview(self, target: UpgradeTarget) -> Plan:
        return self.with_node_outage(super().preview(target))
