"""Moves a deployment forward, one named step at a time."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

from repot.commands.backup.command import make_backup
from repot.commands.backup.last_backup import describe_last_backup
from repot.commands.backup.repository import Repository, is_configured
from repot.commands.check.checks import check_after_upgrade, skipped_checks
from repot.commands.import_ import cutover
from repot.commands.plan.selection import as_names
from repot.commands.upgrade.conda_store import CondaStore
from repot.commands.upgrade.harden import Harden
from repot.commands.upgrade.identity import Identity
from repot.commands.upgrade.keycloak import Keycloak
from repot.commands.upgrade.kubernetes import Kubernetes
from repot.commands.upgrade.network import Network
from repot.commands.upgrade.parts import Argo, Finish, Hub, Monitoring
from repot.commands.upgrade.readiness import dead_end
from repot.commands.upgrade.runner import UpgradeRunner
from repot.commands.upgrade.steps import Nodes, PodCode, Release, Step
from repot.commands.upgrade.traefik import Routes, Traefik
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.config.problems import nearest
from repot.deployment.open import open_deployed
from repot.engine.events import OnEvent
from repot.errors import DeclinedError, RefusedError, RepotError
from repot.guard.plan import Plan
from repot.model.upgrades import FINISH, HUB, KUBERNETES, PARTS, STEPS

_IN_ORDER: tuple[type[Step], ...] = (
    *(Release, PodCode, Harden, Nodes, Network, Keycloak),
    *(Identity, CondaStore, Routes, Traefik, Hub, Monitoring, Argo, Finish),
    Kubernetes,
)


@dataclass(frozen=True, kw_only=True)
class UpgradeStep:
    """One step of an upgrade, as operators see it."""

    name: str
    summary: str
    way_back: str
    is_under_way: bool = False


@dataclass(frozen=True, kw_only=True)
class Upgrade:
    """A step of an upgrade, with its plan."""

    step: UpgradeStep
    plan: Plan
    backup: str | None = None  # The ID of the one that was made first.

    def as_json(self) -> dict[str, Any]:
        return {"step": vars(self.step), "plan": self.plan.as_json(), "backup": self.backup}


def upgrade_steps(
    config: ConfigPath = DEFAULT_CONFIG, *, on_event: OnEvent | None = None
) -> list[UpgradeStep]:
    """List the steps that are left, in the order in which to take them."""
    runner = UpgradeRunner(open_deployed(config, on_event, any_release=True))
    return [_described(each) for each in _left(runner)]


def upgrade(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    step: str | None = None,
    back: bool = False,
    dry_run: bool = False,
    allow_data_loss: Collection[str] = (),
    allow_outage: Collection[str] = (),
    skip_backup: bool = False,
    repository: str | None = None,
    pass_env: Collection[str] = (),
    skip_checks: Collection[str] = (),
    confirm: Callable[[Upgrade], bool] | None = None,
    on_event: OnEvent | None = None,
) -> Upgrade | None:
    """Preview a step, take it, and rewrite the config and the lock. The same call resumes it.

    With no `step` it takes the next, other than kubernetes, and gives None if none is left.
    """
    deployment = open_deployed(config, on_event, any_release=True)
    runner = UpgradeRunner(
        deployment, as_names(allow_data_loss), as_names(allow_outage), skipped_checks(skip_checks)
    )
    if (chosen := _choose(runner, step, back)) is None:
        return None
    if cutover.is_pending(deployment) or deployment.config.prevent_deploy:
        raise RefusedError("An upgrade needs a deploy. Run `repot deploy` first.")
    cutover.require_ready(deployment)
    deployment.backend.stale_locks.require_no_live_run()
    target = chosen.backward() if back else chosen.forward()
    planned = Upgrade(step=_described(chosen), plan=chosen.preview(target))
    if dry_run:
        return planned
    planned.plan.raise_if_refused()
    opened = None
    if chosen.is_risky and not (skip_backup or runner.upgrades.under_way):
        if is_configured(deployment, repository):
            opened = Repository(deployment, repository, pass_env)
        elif not chosen.has_way_back:
            raise RefusedError(
                f"The step {chosen.name} has no way back, so it needs a backup first. Set "
                "`backup.repository`, or give --repository. To do without one, add --skip-backup."
            )
        else:
            deployment.say(
                "warning", None, f"No backup is made first. {describe_last_backup(deployment)}"
            )
    if confirm and not confirm(planned):
        raise DeclinedError("The step was declined, and nothing was changed.")
    made = make_backup(deployment, opened, opened.site.parts, "upgrade").id if opened else None
    runner.approve(planned.plan, lambda more: not confirm or confirm(replace(planned, plan=more)))
    (chosen.take_back if back else chosen.take)(target)
    runner.finish()
    deployment.say("notice", None, "Commit the config and the lock file.")
    if chosen.name in (HUB, FINISH, KUBERNETES):
        check_after_upgrade(deployment, runner.skipped_checks)
    return replace(planned, backup=made)


def _left(runner: UpgradeRunner) -> list[Step]:
    steps = (each(runner) for each in _IN_ORDER)
    left = [each for each in steps if each.name == runner.upgrades.under_way or each.is_due()]
    if message := dead_end(runner.deployment.config):
        runner.deployment.say("warning", None, message)
        return [each for each in left if each.name not in (*PARTS, FINISH)]
    return left


def _choose(runner: UpgradeRunner, name: str | None, back: bool) -> Step | None:
    under_way = runner.upgrades.under_way
    if name is not None and name not in STEPS:
        meant = nearest(name, STEPS)
        advice = f"Did you mean {meant}?" if meant else f"Choose from: {', '.join(STEPS)}."
        raise RepotError(f"There is no step {name!r}. {advice}")
    if back and not name:
        raise RepotError("Name the step to take back.")
    if under_way and name not in (None, under_way):
        raise RefusedError(f"The step {under_way} is under way. Run `repot upgrade {under_way}`.")
    if name in (*PARTS, FINISH) and not back and (message := dead_end(runner.deployment.config)):
        raise RefusedError(message)
    left = [each.name for each in _left(runner)]
    name = name or under_way or next((each for each in left if each != KUBERNETES), None)
    if name is None:
        return None
    step = _IN_ORDER[STEPS.index(name)](runner)
    if back and name not in (*runner.upgrades.done, under_way):
        raise RepotError(f"The step {name} has not been taken.")
    if not (back or name in left):
        return None
    if not (back or under_way) and (first := [each for each in left if each in step.after]):
        raise RefusedError(f"Take the step {first[0]} before {name}.")
    return step


def _described(step: Step) -> UpgradeStep:
    is_under_way = step.runner.upgrades.under_way == step.name
    return UpgradeStep(
        name=step.name, summary=step.summary, way_back=step.way_back, is_under_way=is_under_way
    )
