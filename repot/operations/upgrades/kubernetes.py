"""One minor version of Kubernetes: the control plane, add-ons, autoscaler and nodes."""

from functools import cached_property
from typing import Any

from repot.config.providers import PROVIDER_BLOCKS
from repot.config.rewriting import with_value
from repot.errors import RefusedError
from repot.guard.plan import Plan
from repot.model.nodes import minor_version, version_numbers
from repot.model.upgrades import KUBERNETES, NODES, RELEASE
from repot.operations.upgrades.moving import Goal
from repot.operations.upgrades.steps import Step


class Kubernetes(Step):
    name = KUBERNETES
    way_back = "There is none: no cloud takes a control plane back."
    after = (RELEASE, NODES)
    has_way_back = False

    @property
    def summary(self) -> str:  # type: ignore[override]
        return f"Moves the control plane, add-ons, autoscaler and nodes to {self._target}."

    def is_due(self) -> bool:
        return self._target is not None

    def forward(self) -> Goal:
        if self._target is None:
            raise RefusedError("The cluster is gone, or its cloud offers no later version.")
        text = with_value(self.mover.text, (self._block, "kubernetes_version"), self._target)
        pin = {"autoscaler": minor_version(self._target)} if self._followers else {}
        return Goal(text, self.begun.having(KUBERNETES).model_copy(update=pin))

    def preview(self, goal: Goal) -> Plan:
        plan = super().preview(goal)
        return self.with_node_outage(plan) if self._followers else plan

    def take(self, goal: Goal) -> None:
        followers, version = self._followers, str(goal.upgrades.autoscaler)
        self.mover.commit(goal)
        self.mover.deploy("cluster")
        for sentence in followers.upgrade_addons(version) if followers else ():
            self.deployment.say("notice", None, sentence)
        self.mover.deploy()
        for sentence in followers.upgrade_nodes(version) if followers else ():
            self.deployment.say("notice", None, sentence)

    @property
    def _block(self) -> str:
        return PROVIDER_BLOCKS[self.deployment.config.provider]

    @cached_property
    def _followers(self) -> Any:
        find = getattr(self.deployment.cloud, "followers", None)
        return find and find(self.deployment.config)

    @cached_property
    def _target(self) -> str | None:
        """What is behind the control plane catches up with it, before that moves again."""
        cloud, config = self.deployment.cloud, self.deployment.config
        if (running := cloud.kubernetes_version(config, 0)) is None:
            return None
        configured = getattr(self.deployment.resolved, self._block).kubernetes_version or running
        now, wanted = version_numbers(running)[:2], version_numbers(configured)[:2]
        if wanted == now and self.mover.upgrades.under_way == KUBERNETES:
            return str(configured)
        if wanted < now or (
            wanted == now and self._followers and self._followers.are_behind(running)
        ):
            return running
        return cloud.kubernetes_version(config, 1)
