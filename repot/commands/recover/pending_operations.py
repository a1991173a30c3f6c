"""Settles the operations that a crash left unfinished, by looking at what exists."""

from collections.abc import Callable, Sequence
from functools import partial

from repot.commands.recover.discovery import Finder
from repot.deployment.deployment import Deployment
from repot.errors import EngineError
from repot.model.properties import Properties, label
from repot.model.repair import Repair
from repot.state.stack_state import ResourceState

Find = Callable[[ResourceState], ResourceState | None]
_MOST_NAMED = 5


def pending_operations(deployment: Deployment) -> list[Repair]:
    repairs = []
    for stage, state in deployment.backend.states.items():
        if state.pending:
            stack, labels = deployment.backend.name(stage), sorted(map(label, state.pending))
            more = " and others" if len(labels) > _MOST_NAMED else ""
            message = f"A run was cut short in {stack}, on {', '.join(labels[:_MOST_NAMED])}{more}."
            apply = partial(_settle, deployment, stage)
            repairs.append(Repair(kind="operation", stack=stack, message=message, apply=apply))
    return repairs


def resolved_operations(
    checkpoint: Properties, find: Find
) -> tuple[list[ResourceState], list[str]]:
    """Return the entries with those that did get made, and the URNs to refresh."""
    resources, uncertain = list(checkpoint.get("resources") or ()), []
    for operation in checkpoint.get("pending_operations") or ():
        pending = operation["resource"]
        # An update is left to the next deploy, whose refresh the guard sees before it is saved.
        if operation["type"] == "deleting":
            uncertain.append(pending["urn"])
        elif operation["type"] == "creating" and (made := find(pending)):
            resources = _with(resources, made)
            uncertain.append(made["urn"])
    return resources, uncertain


def _with(resources: Sequence[ResourceState], made: ResourceState) -> list[ResourceState]:
    """Return the entries with a newly made resource among them.

    A replacement takes its predecessor's place, and that one awaits deletion if it exists.
    """
    for at, old in enumerate(resources):
        if old["urn"] != made["urn"] or old.get("delete"):
            continue
        if old.get("pendingReplacement"):
            return [*resources[:at], made, *resources[at + 1 :]]
        if old.get("id") == made["id"]:  # It is only the predecessor that was found.
            return list(resources)
        return [*resources[:at], made, old | {"delete": True}, *resources[at + 1 :]]
    return [*resources, made]


def _settle(deployment: Deployment, stage: str) -> None:
    backend = deployment.backend
    stack = backend.stack(stage)
    resources, uncertain = resolved_operations(
        stack.checkpoint(), partial(Finder(deployment).entry, stage)
    )
    backend.overwrite(stage, resources)
    try:
        if uncertain:
            stack.refresh(uncertain)
    except EngineError as error:  # Keycloak may be down, which must not block a teardown.
        deployment.say("warning", stage, f"{error}\nThe next deploy or destroy looks again.")
    backend.load(stage)
