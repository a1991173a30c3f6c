"""Moves a service's data to a new store by a checked copy. The old store is only ever read."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from repot.commands.upgrade.parts import Part
from repot.commands.upgrade.runner import UpgradeTarget
from repot.deployment.data_jobs import pauses_of
from repot.errors import RefusedError, RepotError


class DataMove(Part):
    """A step that copies a stopped service's data, and then switches the service over.

    The lock records the switch only once the copy is whole, and the old service starts again only
    once the lock has gone back. So while the lock has the switch, the copy is the latest data.
    """

    stage: ClassVar[str]  # The stack with the service and both of its stores.
    old_software: ClassVar[str]  # What runs until the switch, as a message names it.

    @property
    @abstractmethod
    def workloads(self) -> Sequence[str]:
        """The Deployments and StatefulSets that write to the old store."""

    @property
    def new_workloads(self) -> Sequence[str]:
        """Those that write to the new store."""
        return self.workloads

    def copy_ahead(self) -> None:
        """Copy what can be copied while the service runs, so that it is stopped for less time."""

    @abstractmethod
    def copy(self) -> None:
        """Fill the new store from the old, and raise unless they agree. It is safe to repeat."""

    @property
    def way_back(self) -> str:  # type: ignore[override]
        return (
            f"`repot upgrade {self.name} --back --allow-data-loss {self.name}` starts "
            f"{self.old_software}, with its data as it was at the switch."
        )

    def forward(self) -> UpgradeTarget:
        self.require_ready()
        before = self._before_switch()
        return replace(before, upgrades=before.upgrades.having(self.name))

    def backward(self) -> UpgradeTarget:
        self.require_last_taken()
        if self._has_switched and self.name not in self.runner.allowed_data:
            raise RefusedError(
                "Going back loses all that has changed in the new store since the switch. "
                f"If you mean that, add: --allow-data-loss {self.name}"
            )
        return self._before_switch()

    def take(self, target: UpgradeTarget) -> None:
        if self._has_switched:
            # It may have served users since, so a failure now must not take it back.
            self.runner.commit(target)
        else:
            self._switch(target)
        self.runner.deploy(consent=self.retires)
        self._resume()

    def take_back(self, target: UpgradeTarget) -> None:
        self._return_to(target, is_rescue=True)
        self.runner.deploy()

    @property
    def _has_switched(self) -> bool:
        return self.name in self.runner.upgrades.done

    def _before_switch(self) -> UpgradeTarget:
        upgrades = self.begun.lacking(self.name)
        moving = sorted({*(upgrades.moving or ()), self.name})
        return UpgradeTarget(self.runner.text, upgrades.model_copy(update={"moving": moving}))

    def _switch(self, target: UpgradeTarget) -> None:
        before = self._before_switch()
        self._return_to(before, is_rescue=self.runner.upgrades.under_way == self.name)
        try:
            with self.deployment.backend.leased():
                self.copy_ahead()
                self._copy_while_stopped()
            self.runner.commit(target)
            self.runner.deploy(self.stage, consent=self.retires)
        except RepotError as error:
            raise RepotError(f"{error}\n{self._roll_back(before)}") from None

    def _roll_back(self, before: UpgradeTarget) -> str:
        """Start the old software again after a failure, and return a message on how that went."""
        self.deployment.say("warning", None, f"That failed. Going back to {self.old_software}.")
        try:
            if self._has_switched:  # The next try overwrites the copy, so nobody may write to it.
                pauses = pauses_of(self.deployment)
                for name in filter(pauses.exists, self.new_workloads):
                    pauses.stop(name)
            self._return_to(before, is_rescue=True)
        except RepotError as error:
            return (
                f"Going back failed too: {error}\nThe old data is untouched. Run the step again, "
                f"or `repot upgrade {self.name} --back`."
            )
        return (
            f"The platform runs {self.old_software}, whose data is untouched. Mend the cause, and "
            "run the step again."
        )

    def _copy_while_stopped(self) -> None:
        pauses = pauses_of(self.deployment)
        self.deployment.say("notice", None, f"Stopping {', '.join(self.workloads)}.")
        try:
            for name in self.workloads:
                pauses.stop(name)
            self.copy()
            if started := [name for name in self.workloads if not pauses.is_stopped(name)]:
                raise RepotError(f"Something started {started[0]} while its data was copied.")
        except BaseException:
            self._resume()
            raise

    def _return_to(self, before: UpgradeTarget, is_rescue: bool) -> None:
        self.runner.commit(before)
        # A deploy checks that the service answers, and Helm does not restart what was stopped.
        # A workload that both stores share must wait, since it may still name the new one.
        for name in (each for each in self.workloads if each not in self.new_workloads):
            pauses_of(self.deployment).resume(name)
        self.runner.deploy(self.stage, consent=self.retires, is_rescue=is_rescue)
        self._resume()

    def _resume(self) -> None:
        pauses = pauses_of(self.deployment)
        for name in self.workloads:
            pauses.resume(name)
