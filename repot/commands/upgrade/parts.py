"""The steps that each bring one part of the platform to release 2027.1, and the one that ends
the move."""

from dataclasses import replace
from typing import ClassVar

from repot.clients.kubernetes.claims import Claims
from repot.clients.kubernetes.custom_objects import CustomObjects
from repot.commands.upgrade.readiness import require_ready_for
from repot.commands.upgrade.runner import UpgradeTarget
from repot.commands.upgrade.steps import VERSION_KEY, Step
from repot.config.release import NEWEST_VERSIONS
from repot.config.yaml_edit import with_value
from repot.errors import RefusedError
from repot.guard.plan import Plan
from repot.model import upgrades
from repot.model.conda_store import MINIO
from repot.model.plurals import counted
from repot.model.releases import NEWEST_RELEASE

# Only the step `network`, which replaces every node, can wait.
_EARLIER = tuple(name for name in upgrades.TO_2026 if name != upgrades.NETWORK)


class Part(Step):
    """A step that brings one part of the platform to release 2027.1."""

    # The guard's labels for what the step removes with no loss, such as an unused secret.
    retires: ClassVar[tuple[str, ...]] = ()

    @property
    def after(self) -> tuple[str, ...]:  # type: ignore[override]
        order = (*upgrades.PARTS, upgrades.FINISH)
        return (*_EARLIER, *order[: order.index(self.name)])

    def is_due(self) -> bool:
        # The config may name any release, so only the lock can tell.
        is_older = self.deployment.lock.identity.release != NEWEST_RELEASE.name
        return is_older and self.name not in self.runner.upgrades.done

    def require_ready(self) -> None:
        """Refuse if the deployment has anything that this step cannot carry over."""
        require_ready_for(self.name, self.deployment)

    def require_last_taken(self) -> None:
        later = upgrades.STEPS[upgrades.STEPS.index(self.name) + 1 : -1]
        if taken := [name for name in later if name in self.runner.upgrades.done]:
            raise RefusedError(f"The step {taken[-1]} rests on {self.name}, which therefore stays.")

    def forward(self) -> UpgradeTarget:
        self.require_ready()
        return super().forward()

    def backward(self) -> UpgradeTarget:
        if not self.has_way_back:
            raise RefusedError(self.way_back)
        self.require_last_taken()
        return UpgradeTarget(self.runner.text, self.begun.lacking(self.name))

    def preview(self, target: UpgradeTarget) -> Plan:
        plan = self.runner.preview(target, self.retires)
        steps = (replace(it, data=None) if it.data in self.retires else it for it in plan.steps)
        return replace(plan, steps=tuple(steps))

    def take(self, target: UpgradeTarget) -> None:
        self.runner.commit(target)
        self.runner.deploy(consent=self.retires)

    def take_back(self, target: UpgradeTarget) -> None:
        Part.take(self, target)

    def objects(self, group: str) -> CustomObjects:
        """Return an API group's objects in the platform's namespace."""
        return CustomObjects(self.deployment.cluster(), group, self.deployment.config.namespace)


class Hub(Part):
    """The step to JupyterHub's own image and its current chart."""

    name = upgrades.HUB
    summary = (
        "Stops users' servers, and moves the hub to its current chart and its makers' image. "
        "Home directories are not touched."
    )
    way_back = (
        "There is none in place, since the hub may migrate its database. The backup that is made "
        "first has it as it was."
    )
    has_way_back = False
    retires = ("ssh-host-key",)

    def preview(self, target: UpgradeTarget) -> Plan:
        holds = None if self.name in self.runner.upgrades.done else self.running_servers()
        return self.with_refusal(super().preview(target), "outage", "jupyterhub", holds)

    def take(self, target: UpgradeTarget) -> None:
        if self.name not in self.runner.upgrades.done:
            self.servers.stop()  # The new hub names their pods otherwise.
        super().take(target)


class Monitoring(Part):
    """The step to the current Prometheus, Grafana and Loki, with Alloy in place of Promtail."""

    name = upgrades.MONITORING
    summary = (
        "Upgrades Prometheus and Grafana, and replaces Promtail with Alloy. A new Loki starts "
        "with no logs. Metrics and Grafana's disk stay. Prometheus's CRDs are upgraded for the "
        "whole cluster. Write `monitoring.overrides.loki` for version 18 of Loki's chart first."
    )
    way_back = "There is none, since Grafana migrates its database."
    has_way_back = False
    retires = ("logs-minio-password",)

    def is_due(self) -> bool:
        return self.deployment.config.monitoring.enabled and super().is_due()


class Argo(Part):
    """The step to the current Argo Workflows."""

    name = upgrades.ARGO
    summary = (
        "Upgrades Argo Workflows, which from then on runs workflows in a namespace of their own, "
        "with no home directories. It no longer shows or runs the workflows and schedules that "
        "exist. New ones start only on a cluster that enforces NetworkPolicies."
    )
    way_back = "There is none, since Argo's CRDs change."
    has_way_back = False

    def is_due(self) -> bool:
        return self.deployment.config.argo_workflows.enabled and super().is_due()

    def preview(self, target: UpgradeTarget) -> Plan:
        argo, kinds = (
            self.objects("argoproj.io"),
            ("workflows", "cronworkflows", "workflowtemplates"),
        )
        found = sum(len(argo.of(plural)) for plural in kinds)
        holds = f"{counted(found, 'workflow')}, with schedules and templates" if found else None
        return self.with_refusal(super().preview(target), "data", "argo", holds)


class Finish(Part):
    """The step that removes the old stores, and writes the new release into the config."""

    name = upgrades.FINISH
    summary = (
        "Removes the old databases' servers and MinIO, and sets `nebari_version` to "
        f"{NEWEST_VERSIONS[0]}. Their disks are kept."
    )
    way_back = "There is none. The old disks stay until you delete them."
    has_way_back = False

    @property
    def retires(self) -> tuple[str, ...]:  # type: ignore[override]
        # The databases' claims outlast their charts. MinIO's does not, so its disk must.
        claims = Claims(self.deployment.cluster(), self.deployment.config.namespace)
        is_retained = all(it.policy == "Retain" for it in claims.volumes() if it.claim == MINIO)
        return (
            "keycloak-database",
            *("conda-store-postgresql", "conda-store-postgresql-password", "conda-store-redis"),
            *("conda-store-minio-password", *(["conda-store-minio"] if is_retained else [])),
        )

    def is_due(self) -> bool:
        # A checkout that is behind the state has only its config left to move.
        releases = {self.deployment.lock.identity.release, self.deployment.config.release}
        return releases != {NEWEST_RELEASE.name}

    def forward(self) -> UpgradeTarget:
        self.require_ready()
        text, path, config = self.runner.text, self.deployment.path, self.deployment.config
        if config.release != NEWEST_RELEASE.name:
            argo = config.argo_workflows
            # The new release has it off by default.
            if argo.enabled and "enabled" not in argo.model_fields_set:
                text = with_value(text, ("argo_workflows", "enabled"), True, path)
            text = with_value(text, VERSION_KEY, NEWEST_VERSIONS[0], path)
        ended = self.begun.having(self.name).model_copy(update={"moving": None})
        return UpgradeTarget(text, ended, release=NEWEST_RELEASE.name)
