"""What every step is, and those that need no more than a deploy."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from repot.clients.kubernetes.servers import UserServers
from repot.commands.upgrade.runner import UpgradeRunner, UpgradeTarget
from repot.config.extends import read_merged
from repot.config.keys import KeyPath, leaves
from repot.config.lock import Upgrades
from repot.config.release import numbers_of, release_of
from repot.config.yaml_edit import with_value
from repot.errors import RefusedError
from repot.guard.plan import Plan, Refusal, RefusalKind
from repot.model.data import is_cluster
from repot.model.older_pins import NEBARI_IMAGE_TAG
from repot.model.plurals import counted
from repot.model.properties import reveal, urn_name
from repot.model.upgrades import HARDEN, KEYCLOAK, NODES, POD_CODE, RELEASE

VERSION_KEY = ("nebari_version",)
LAST_ON_KEYCLOAK_15 = "2025.10.1"
_NEBARIS_IMAGE = re.compile(r"(quay\.io/nebari/nebari-[a-z-]+):(\d{4}\.\d+\.\d+\w*)")
_OUTAGE = "nodes"
_CONTROLLER_TAG = ("argo_workflows", "nebari_workflow_controller", "image_tag")


class Step(ABC):
    """One step of an upgrade. By default it records its target, and deploys."""

    name: ClassVar[str]
    summary: str
    way_back: ClassVar[str]
    after: ClassVar[tuple[str, ...]] = ()  # These come first, if they are due.
    is_risky: ClassVar[bool] = True
    has_way_back: ClassVar[bool] = True

    def __init__(self, runner: UpgradeRunner) -> None:
        self.runner, self.deployment = runner, runner.deployment

    @abstractmethod
    def is_due(self) -> bool: ...

    def forward(self) -> UpgradeTarget:
        return UpgradeTarget(self.runner.text, self.begun.having(self.name))

    def backward(self) -> UpgradeTarget:
        if not self.has_way_back:
            raise RefusedError(self.way_back)
        if later := [it for it in (RELEASE, HARDEN, KEYCLOAK) if it in self.runner.upgrades.done]:
            raise RefusedError(f"The step {later[0]} rests on {self.name}, which therefore stays.")
        return UpgradeTarget(self.runner.text, self.begun.lacking(self.name))

    def preview(self, target: UpgradeTarget) -> Plan:
        return self.runner.preview(target)

    def take(self, target: UpgradeTarget) -> None:
        self.runner.commit(target)
        self.runner.deploy()

    def take_back(self, target: UpgradeTarget) -> None:
        Step.take(self, target)

    def with_node_outage(self, plan: Plan) -> Plan:
        """Return the plan with a refusal, if users' servers run on nodes that the cloud replaces.

        No stack replaces those nodes, so the guard does not see it.
        """
        if _OUTAGE in self.runner.allowed_outage or not (servers := self.running_servers()):
            return plan
        stored = self.deployment.backend.states["cluster"]
        refusal = Refusal(
            label=_OUTAGE,
            holds=servers,
            urn=next(urn for urn, each in stored.managed.items() if is_cluster(each["type"])),
            fate="replaced",
            kind="outage",
        )
        return replace(plan, refusals=(*plan.refusals, refusal))

    def with_refusal(self, plan: Plan, kind: RefusalKind, label: str, holds: str | None) -> Plan:
        """Return the plan with a refusal over what a service's upgrade ends, if it ends anything.

        The plan shows only an update, so the guard does not see it.
        """
        allowed = self.runner.allowed_outage if kind == "outage" else self.runner.allowed_data
        if holds is None or label in allowed:
            return plan
        stored = self.deployment.backend.states["services"].resources
        urn = next(urn for urn in stored if urn_name(urn) == label)
        refusal = Refusal(label=label, holds=holds, urn=urn, fate="upgraded", kind=kind)
        return replace(plan, refusals=(*plan.refusals, refusal))

    def running_servers(self) -> str | None:
        """Return a phrase for the users' servers that run, if any does."""
        users = self.servers.users()
        return f"the running servers of {counted(len(users), 'user')}" if users else None

    @property
    def servers(self) -> UserServers:
        return UserServers(self.deployment.cluster(), self.deployment.config.namespace)

    @property
    def begun(self) -> Upgrades:
        return self.runner.upgrades.model_copy(update={"under_way": self.name})


class Release(Step):
    """The step from an older Nebari's software to that of 2025.10."""

    name = RELEASE
    summary = "Moves an older Nebari's charts and images to 2025.10, with repot's own pod code."
    way_back = (
        "There is none in place, since the hub and conda-store migrate their databases. "
        "The backup that is made first has them as they were."
    )
    has_way_back = False

    def is_due(self) -> bool:
        is_held = any(each.status == "held" for each in self.deployment.backend.states.values())
        is_behind = self._is_older(self.deployment.config.nebari_version)
        return is_held or (is_behind and KEYCLOAK not in self.runner.upgrades.done)

    def forward(self) -> UpgradeTarget:
        text = self.runner.text
        for path, value in list(self._edits()):
            text = with_value(text, path, value, self.deployment.path)
        # The saved code is for the older images.
        return UpgradeTarget(text, self.begun.having(RELEASE, POD_CODE), lifts_holds=True)

    def _edits(self) -> Iterator[tuple[KeyPath, str]]:
        if self._is_older(self.deployment.config.nebari_version):
            yield VERSION_KEY, LAST_ON_KEYCLOAK_15
        for path, value in leaves(read_merged(self.deployment.path).data):
            ours = isinstance(value, str) and _NEBARIS_IMAGE.fullmatch(value)
            if ours and self._is_older(ours[2]):
                yield path, f"{ours[1]}:{NEBARI_IMAGE_TAG}"
            elif path == _CONTROLLER_TAG and re.match(r"202\d\.", value) and self._is_older(value):
                yield path, NEBARI_IMAGE_TAG
            elif not ours and (path[0] == "default_images" or path == ("conda_store", "image_tag")):
                own = f"`{'.'.join(map(str, path))}` stays as it is. It must suit Nebari 2025.10."
                self.deployment.say("warning", None, own)

    @staticmethod
    def _is_older(version: str) -> bool:
        return numbers_of(version)[:2] < numbers_of(LAST_ON_KEYCLOAK_15)[:2]


class PodCode(Step):
    """The step from the code that an import saved to repot's own."""

    name = POD_CODE
    summary = (
        "Mounts repot's own code, dotfiles and dashboards in place of those that the import "
        "saved, with any edits to them. The hub, conda-store, Dask Gateway and Keycloak restart."
    )
    way_back = "`repot upgrade pod-code --back`, while the saved files are there."
    after = (RELEASE,)
    is_risky = False

    def is_due(self) -> bool:
        adoption = self.deployment.lock.adoption
        return bool(adoption and adoption.files) and POD_CODE not in self.runner.upgrades.done


class Nodes(Step):
    """The step from Amazon Linux 2 to Amazon Linux 2023."""

    name = NODES
    summary = (
        "Replaces each node group on Amazon Linux 2 with one on 2023, and gives the autoscaler "
        "and the disk driver roles of their own. The platform is down until the new nodes join."
    )
    way_back = "`repot upgrade nodes --back`, up to Kubernetes 1.32 and while EKS has the images."
    after = (RELEASE,)

    def is_due(self) -> bool:
        groups = self.deployment.backend.states["cluster"].managed.values()
        return any(str(reveal(it["inputs"]).get("amiType")).startswith("AL2_") for it in groups)

    def take(self, target: UpgradeTarget) -> None:
        deployment = self.deployment
        version = str(deployment.cloud.running_version(deployment.config))
        if separate := deployment.cloud.separate_upgrades(deployment.config):
            for sentence in separate.upgrade_network(version, deployment.cluster()):
                deployment.say("notice", None, sentence)
        super().take(target)

    def backward(self) -> UpgradeTarget:
        if self.deployment.config.release != release_of(LAST_ON_KEYCLOAK_15):
            raise RefusedError("Release 2026.3 needs Amazon Linux 2023, which therefore stays.")
        return UpgradeTarget(self.runner.text, self.begun.lacking(NODES))
