"""Checks that a deployed stack works, which its resources being accepted does not show."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Literal

import tenacity

from repot.commands.check import cluster, endpoints, notebook, safety
from repot.commands.check.failures import CheckFailedError, Doubt
from repot.deployment.deployment import Deployment
from repot.engine.cli_process import pause
from repot.errors import RepotError
from repot.model.stages import downstream
from repot.model.upgrades import HUB

__all__ = [
    "CHECK_NAMES",
    "IMAGES",
    "POD_STARTERS",
    "CheckFailedError",
    "CheckResult",
    "Status",
    "check",
    "check_after_upgrade",
    "notebook_result",
    "results_of",
    "skipped_checks",
]

ATTEMPTS, PAUSE_SECONDS = 20, 6
# A machine takes minutes to start and join, and so does Ceph.
NODE_ATTEMPTS = 100
SKIP_VARIABLE = "REPOT_SKIP_CHECKS"
IMAGES = "images"  # The one check that comes before anything is applied.

Status = Literal["passed", "warning", "failed", "skipped"]


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    """The outcome of one check of one stack."""

    stack: str
    name: str
    status: Status
    message: str = ""


@dataclass(frozen=True)
class _Check:
    name: str
    run: Callable[[Deployment], None]
    is_slow: bool = False
    only_warns: bool = False
    spares_deploys: bool = False  # No deploy causes or repairs its failure, so there it only warns.
    starts_a_pod: bool = False
    follows_update: bool = True  # If not, a deploy's own refresh has just seen the same.


_CHECKS: dict[str, tuple[_Check, ...]] = {
    "cluster": (
        _Check("cluster", cluster.cluster_answers),
        _Check("nodes", cluster.pools_are_filled, is_slow=True),
    ),
    "addons": (_Check("namespace", cluster.namespace_exists),),
    "ingress": (
        _Check("ports", endpoints.ports_are_open),
        # This machine may see the platform only through a proxy, which resolves names itself.
        _Check("dns", endpoints.domain_leads_there, only_warns=True),
    ),
    "storage": (_Check("home", cluster.home_is_bound, is_slow=True),),
    "identity": (_Check("keycloak", endpoints.bot_signs_in),),
    "services": (
        _Check("realm", endpoints.realm_answers),
        _Check("workloads", cluster.workloads_are_available),
        _Check("services", endpoints.services_answer),
        _Check("volumes", safety.volumes_are_retained),
        _Check("backups", safety.backups_are_on_time, spares_deploys=True),
        _Check("isolation", safety.storage_is_out_of_reach, starts_a_pod=True),
    ),
}
for _stage in downstream("cluster"):
    _objects = _Check("objects", partial(cluster.objects_exist, _stage), follows_update=False)
    _CHECKS[_stage] += (_objects,)
POD_STARTERS = {it.name for checks in _CHECKS.values() for it in checks if it.starts_a_pod}
# It may start a node, so it belongs to no stack's checks.
_NOTEBOOK = _Check("notebook", notebook.notebook_works, starts_a_pod=True)
_OF_STACKS = dict.fromkeys(it.name for checks in _CHECKS.values() for it in checks)
CHECK_NAMES = (IMAGES, *_OF_STACKS, _NOTEBOOK.name)


def skipped_checks(given: Collection[str]) -> set[str]:
    """Return the names of the checks to skip: those given, and those that the environment names."""
    texts = [given] if isinstance(given, str) else list(given)
    names = set(" ".join([*texts, os.environ.get(SKIP_VARIABLE, "")]).replace(",", " ").split())
    if unknown := sorted(names - set(CHECK_NAMES)):
        raise RepotError(
            f"There is no check named {unknown[0]}. --skip-check and {SKIP_VARIABLE} take "
            f"{', '.join(CHECK_NAMES)}."
        )
    return names


def check(
    deployment: Deployment, stage: str, skipped: Collection[str] = (), has_changed: bool = True
) -> None:
    """Wait for each check of a deploy in turn, and raise at the first that fails."""
    for each in _CHECKS[stage]:
        if (
            each.name in skipped
            or not each.follows_update
            or (each.starts_a_pod and not has_changed)
        ):
            continue
        _require(deployment, stage, each)


def check_after_upgrade(deployment: Deployment, skipped: Collection[str] = ()) -> None:
    """Run `notebook`, and raise if it fails. Before release 2027.1's hub there is no such check."""
    if _NOTEBOOK.name not in skipped and deployment.software.is_current(HUB):
        _require(deployment, "services", _NOTEBOOK)


def results_of(
    deployment: Deployment, stage: str, skipped: Collection[str], wait: bool
) -> list[CheckResult]:
    """Run every check of a stack, and return all results. A failure raises nothing."""
    return [_result(deployment, stage, each, skipped, wait) for each in _CHECKS[stage]]


def notebook_result(deployment: Deployment, skipped: Collection[str]) -> CheckResult:
    """Run `notebook`, and return its result. A failure raises nothing."""
    return _result(deployment, "services", _NOTEBOOK, skipped, wait=False)


def _require(deployment: Deployment, stage: str, each: _Check) -> None:
    status, message = _outcome(deployment, stage, each, wait=True)
    going_on = f"`--skip-check {each.name}` leaves this check out."
    if status == "failed" and not each.spares_deploys:
        raise CheckFailedError(f"{message} {going_on}")
    if status != "passed":
        deployment.say("warning", stage, f"{message} {going_on}")


def _result(
    deployment: Deployment, stage: str, each: _Check, skipped: Collection[str], wait: bool
) -> CheckResult:
    result = partial(CheckResult, stack=deployment.backend.name(stage), name=each.name)
    if each.name in skipped:
        return result(status="skipped")
    if not deployment.backend.states[stage].outputs:
        return result(status="failed", message="The stack is not deployed.")
    status, message = _outcome(deployment, stage, each, wait)
    return result(status=status, message=message)


def _outcome(deployment: Deployment, stage: str, each: _Check, wait: bool) -> tuple[Status, str]:
    redact = deployment.backend.redact

    def waiting(attempt: tenacity.RetryCallState) -> None:
        if attempt.attempt_number == 1 and attempt.outcome:
            deployment.say("progress", stage, redact(f"waiting: {attempt.outcome.exception()}"))

    attempts = (NODE_ATTEMPTS if each.is_slow else ATTEMPTS) if wait else 1
    if each.spares_deploys or each.starts_a_pod:  # Waiting would change neither.
        attempts = 1
    try:
        tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(CheckFailedError),
            stop=tenacity.stop_after_attempt(attempts),
            wait=tenacity.wait_fixed(PAUSE_SECONDS),
            sleep=pause,
            before_sleep=waiting,
            reraise=True,
        )(each.run, deployment)
    except (CheckFailedError, Doubt) as error:
        is_warning = each.only_warns or isinstance(error, Doubt)
        return "warning" if is_warning else "failed", redact(str(error))
    return "passed", ""
