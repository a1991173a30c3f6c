"""Helm releases that a run left unfinished."""

import shutil
from collections.abc import Iterator
from functools import partial

from repot.clients.kubernetes.helm import Release, reopen, roll_back
from repot.deployment.deployment import Deployment
from repot.deployment.helm_releases import Installed, basis, held_by, stored_releases
from repot.errors import RefusedError
from repot.guard.helm import claims, harms
from repot.migrate.releases import RELEASE
from repot.model.properties import Properties, map_secrets, urn_type
from repot.model.repair import Repair


def require_no_stuck_release(deployment: Deployment) -> None:
    for _, _, history in _ours(deployment, Installed(deployment)):
        if history[0].is_stuck:
            raise RefusedError(
                f"The Helm release {history[0].name} is {history[0].status}, so Helm will not "
                "change it. Unless someone is running Helm just now, run `repot recover`."
            )


def stuck_releases(deployment: Deployment) -> list[Repair]:
    installed, repairs = Installed(deployment), []
    for stage, inputs, history in _ours(deployment, installed):
        latest = history[0]
        if not (latest.is_stuck or is_overlooked(latest)):
            continue
        if (obstacle := _obstacle(installed, history)) is None:
            remedy = f"It is rolled back to revision {basis(history).revision}."
            apply = partial(_roll_back, deployment, stage, inputs, history)
        else:
            remedy = f"{obstacle}It is marked for the next deploy to complete."
            apply = partial(reopen, installed.cluster, latest)
        message = f"The Helm release {latest.name} is {latest.status}. {remedy}"
        stack = deployment.backend.name(stage)
        repairs.append(Repair(kind="release", stack=stack, message=message, apply=apply))
    return repairs


def reopen_failed_releases(deployment: Deployment, stage: str) -> None:
    """Make the next deploy upgrade the releases that an apply has left failed."""
    installed = Installed(deployment)
    for inputs in stored_releases(deployment.backend.states[stage]).values():
        if (history := installed.history(inputs)) and is_overlooked(history[0]):
            reopen(installed.cluster, history[0])


def is_overlooked(latest: Release) -> bool:
    """Return whether it failed, though Pulumi may take it as unchanged."""
    return latest.status == "failed" and not latest.is_reopened


def _ours(
    deployment: Deployment, installed: Installed
) -> Iterator[tuple[str, Properties, list[Release]]]:
    """Yield the stacks' installed releases. Others in the same namespace are not ours to touch."""
    for stage, state in deployment.backend.states.items():
        if state.status == "held":
            continue
        releases = stored_releases(state)
        if any(urn_type(urn) == RELEASE and urn not in releases for urn in state.pending):
            releases = _being_created(deployment, stage) | releases
        for inputs in releases.values():
            if history := installed.history(inputs):
                yield stage, inputs, history


def _being_created(deployment: Deployment, stage: str) -> dict[str, Properties]:
    operations = deployment.backend.stack(stage).checkpoint().get("pending_operations") or ()
    pending = [each["resource"] for each in operations if each["resource"]["type"] == RELEASE]
    return {each["urn"]: map_secrets(each["inputs"], lambda _: None) for each in pending}


def _obstacle(installed: Installed, history: list[Release]) -> str | None:
    """Return why a release cannot be rolled back, or None if it can."""
    latest, target = history[0], basis(history)
    if target is latest or not latest.status.startswith("pending-"):
        return ""
    begun, wanted = held_by(latest), held_by(target)
    if harm := next(harms(begun, wanted, installed.live(begun)), None):
        return f"In a rollback {harm.what}. "
    if gone := claims(wanted).keys() - installed.live(claims(wanted)).keys():
        return f"A rollback would make an empty claim {min(gone)[2]}. "
    return None if shutil.which("helm") else "A rollback needs `helm` on PATH. "


def _roll_back(
    deployment: Deployment, stage: str, inputs: Properties, history: list[Release]
) -> None:
    installed = Installed(deployment)
    reopen(installed.cluster, history[0])
    if said := roll_back(basis(history), *installed.access):
        failure = f"Helm could not roll {inputs['name']} back, so the next deploy completes it"
        deployment.say("warning", stage, deployment.backend.redact(f"{failure}: {said}"))
    # State may be ahead of that revision, and a refresh does not notice a value that it lacks.
    latest = installed.history(inputs)[0]
    if latest.status != "deployed" or latest.values != inputs.get("values"):
        reopen(installed.cluster, latest)
