"""Finds the data that a plain `pulumi` command took out of state, and puts its entries back.

A refresh drops whatever it cannot find, protected or not. The guard would then take a claim that
was deleted by hand for a new one. repot backs a stack up after each change of its own, so what
only the newest backup has was dropped by something else.
"""

from contextlib import suppress

from repot.commands.recover.merge import joined
from repot.deployment.deployment import Deployment
from repot.engine.declaration import StoredAnswers
from repot.errors import RefusedError, RepotError
from repot.model.properties import label, some_of, urn_name
from repot.model.repair import Repair
from repot.state.stack_state import ResourceState


def require_none_dropped(deployment: Deployment) -> None:
    """Raise if a deploy would make an empty stand-in for data that state has forgotten."""
    for stage, dropped in dropped_data(deployment).items():
        raise RefusedError(
            f"{_listed(dropped)} held data, and has been dropped from the state of "
            f"{deployment.backend.name(stage)}, as `pulumi refresh` does with what it cannot "
            "find. A deploy would make it anew, and empty. Run `repot recover`."
        )


def dropped_data(deployment: Deployment) -> dict[str, list[str]]:
    """Return, by stage, the URNs of data that the config declares and only the backup has."""
    backend, found = deployment.backend, {}
    outputs = {stage: state.outputs for stage, state in backend.states.items()}
    for stage, state in backend.states.items():
        backed_up = _backed_up(deployment, stage) if state.resources else []
        data = {it["urn"] for it in backed_up if it["custom"] and it.get("protect")}
        if not (gone := data - state.resources.keys()):
            continue
        with deployment.replayer() as replayer:
            declared = replayer.stack(stage, outputs, StoredAnswers(state))
        new = [each for each in declared if each.urn_in(state.resources) not in state.resources]
        if wanted := sorted(gone & {each.urn_in(gone) for each in new}):
            found[stage] = wanted
    return found


def putting_back(deployment: Deployment, stage: str, urns: list[str]) -> Repair:
    """Return the repair after which the guard knows these again, and can report them."""
    backend = deployment.backend

    def apply() -> None:
        present = backend.stack(stage).encrypted_resources()
        backend.overwrite(stage, _merged(_backed_up(deployment, stage), present, urns))

    message = f"{_listed(urns)} was dropped from state, and is to be put back from a backup."
    return Repair(kind="restore", stack=backend.name(stage), message=message, apply=apply)


def _merged(
    backed_up: list[ResourceState], now: list[ResourceState], urns: list[str]
) -> list[ResourceState]:
    """Return the present entries, and then the dropped ones without links to what else has gone."""
    # A parent or a provider may have moved since the backup was taken.
    present = {(each["type"], urn_name(each["urn"])): each["urn"] for each in now}
    moved = {
        each["urn"]: present.get((each["type"], urn_name(each["urn"])), each["urn"])
        for each in backed_up
    }
    return joined([*now, *(each for each in backed_up if each["urn"] in urns)], moved)


def _backed_up(deployment: Deployment, stage: str) -> list[ResourceState]:
    backups = deployment.backend.backups
    with suppress(RepotError):  # A damaged backup must not block a deploy.
        for newest in backups.of(deployment.backend.name(stage))[-1:]:
            return list(backups.read(newest)["deployment"].get("resources") or ())
    return []


def _listed(urns: list[str]) -> str:
    return some_of([label(urn) for urn in urns])
