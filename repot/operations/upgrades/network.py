"""The step that makes a running cluster enforce NetworkPolicies."""

from repot.model.upgrades import HARDEN, NETWORK, NODES, RELEASE
from repot.operations.upgrades.steps import Step


class Network(Step):
    name = NETWORK
    summary = "Makes the cluster enforce NetworkPolicies, which may replace its nodes."
    way_back = "`repot upgrade network --back`."
    after = (RELEASE, HARDEN, NODES)

    def is_due(self) -> bool:
        return NETWORK not in self.mover.upgrades.done
