"""One minor version of Kubernetes: the control plane, add-ons, autoscaler and nodes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from repot.clouds.base import SeparateUpgrades
from repot.commands.check.checks import check, skipped_checks
from repot.commands.plan.live_checks import read_occupancy
from repot.commands.upgrade.runner import UpgradeTarget
from repot.commands.upgrade.steps import Step
from repot.config.yaml_edit import with_value
from repot.engine.preview import Change
from repot.errors import RefusedError, RepotError
from repot.guard.data_loss import Consent
from repot.guard.outages import stranding
from repot.guard.plan import Plan, Refusal
from repot.model.clouds.registry import PROVIDER_BLOCKS
from repot.model.nodes import minor_version, version_numbers
from repot.model.properties import reveal
from repot.model.stages import STAGES
from repot.model.upgrades import KUBERNETES, NODES, RELEASE


class Kubernetes(Step):
    """The step to the next minor version of Kubernetes."""

    name = KUBERNETES
    way_back = "There is none: no cloud takes a control plane back."
    after = (RELEASE, NODES)
    has_way_back = False

    @property
    def summary(self) -> str:  # type: ignore[override]
        return f"Moves the control plane, add-ons, autoscaler and nodes to {self._next_version}."

    def is_due(self) -> bool:
        return self._next_version is not None

    def forward(self) -> UpgradeTarget:
        next_version, running = self._next_version, self._running
        if next_version is None or running is None:
            raise RefusedError("The cluster is gone, or its cloud offers no later version.")
        skips = version_numbers(next_version)[:2] > version_numbers(minor_version(running, 1))
        command = self.deployment.cloud.skipping_command(self.deployment.config, next_version)
        if skips and command:
            raise RefusedError(
                f"Kubernetes {running} is out of support, and the cloud moves it only straight to "
                f"{next_version}, with every pool at once. Make a backup, and run: "
                f"{command}\nThen run this again."
            )
        text = with_value(
            self.runner.text,
            (self._block, "kubernetes_version"),
            next_version,
            self.deployment.path,
        )
        return UpgradeTarget(text, self.begun.having(KUBERNETES))

    def preview(self, target: UpgradeTarget) -> Plan:
        plan = super().preview(target)
        if not self._separate:
            return plan
        consent = Consent(self.runner.allowed_data, self.runner.allowed_outage)
        stranded = consent.withheld(list(self._stranded_disks()))
        return self.with_node_outage(replace(plan, refusals=(*plan.refusals, *stranded)))

    def take(self, target: UpgradeTarget) -> None:
        deployment, separate, version = self.deployment, self._separate, str(self._next_version)
        before = UpgradeTarget(
            self.runner.text, self.runner.upgrades.model_copy(update={"under_way": None})
        )
        self.runner.commit(target)
        try:
            self.runner.deploy("cluster")
        except RepotError:
            self._give_up_unless_moved(before)
            raise
        for sentence in separate.upgrade_addons(version, deployment.cluster()) if separate else ():
            deployment.say("notice", None, sentence)
        self.runner.deploy()
        if separate:
            for sentence in separate.upgrade_nodes(version):
                deployment.say("notice", None, sentence)
            for stage in STAGES:  # The deploy's own checks saw the earlier nodes.
                check(deployment, stage, skipped_checks(()))

    def _give_up_unless_moved(self, before: UpgradeTarget) -> None:
        """Put the config back if the cloud refused, so that the step does not block all others."""
        is_ahead = version_numbers(str(self._next_version)) > version_numbers(str(self._running))
        with suppress(RepotError):  # It must not hide the cloud's own refusal.
            if (
                is_ahead
                and self.deployment.cloud.running_version(self.deployment.config) == self._running
            ):
                self.runner.commit(before)
                self.deployment.say(
                    "notice", None, "The cluster has not moved. The config is as it was."
                )

    def _stranded_disks(self) -> Iterator[Refusal]:
        """Yield a refusal for each group whose new nodes could start away from their disks."""
        cloud, config = self.deployment.cloud, self.deployment.config
        behind = self._separate.groups_behind(str(self._next_version)) if self._separate else []
        occupancy = read_occupancy(self.deployment)
        for urn, stored in self.deployment.backend.states["cluster"].managed.items():
            inputs = reveal(stored.get("inputs"))
            group = cloud.node_group(stored["type"], inputs)
            if group and group.name in behind and (disks := occupancy.zones_of_claims(group)):
                yield from stranding(
                    Change("update", urn), group, disks, cloud.node_zones(config, inputs)
                )

    @property
    def _block(self) -> str:
        return PROVIDER_BLOCKS[self.deployment.config.provider]

    @cached_property
    def _separate(self) -> SeparateUpgrades | None:
        return self.deployment.cloud.separate_upgrades(self.deployment.config)

    @cached_property
    def _running(self) -> str | None:
        return self.deployment.cloud.running_version(self.deployment.config)

    @cached_property
    def _next_version(self) -> str | None:
        """What is behind the control plane catches up with it, before that moves again."""
        config, running = self.deployment.resolved, self._running
        if running is None:
            return None
        configured = getattr(config, self._block).kubernetes_version or running
        now, wanted = version_numbers(running)[:2], version_numbers(configured)[:2]
        if wanted >= now and self.runner.upgrades.under_way == KUBERNETES:
            return str(configured)
        has_older_nodes = self._separate and self._separate.groups_behind(running)
        if wanted < now or (wanted == now and has_older_nodes):
            # A config with a minor version keeps that form, which outlasts the patches.
            return minor_version(running) if configured == minor_version(configured) else running
        return self.deployment.cloud.upgrade_version(config)
