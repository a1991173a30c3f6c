"""Closes the public holes of a held stack, which no deploy applies."""

from collections.abc import Iterable, Mapping

from repot.clients.kubernetes.manifests import Manifests
from repot.clients.kubernetes.nebari_objects import NebariObjects
from repot.deployment.deployment import Deployment
from repot.engine.declaration import Declaration
from repot.errors import RepotError
from repot.guard.plan import Step
from repot.migrate.known_differences import is_locked_down
from repot.migrate.manifests import is_object
from repot.model.properties import UNKNOWN, Properties, label, leaves


def is_lockdown(step: Step) -> bool:
    """Return whether a step updates a route or webhook that the cutover closes."""
    changes_rules = any(each.startswith(("spec", "webhooks")) for each in step.fields)
    return (
        step.op == "update" and is_object(step.type) and changes_rules and is_locked_down(step.urn)
    )


def manifests(steps: Iterable[Step], declared: Declaration) -> dict[str, Properties]:
    """Return the object that each of those steps is to leave, by its URN."""
    urns = {step.urn for step in steps}
    found = {each.urn: each.plain for each in declared if each.urn in urns}
    for urn, manifest in found.items():
        if UNKNOWN in leaves(manifest):
            raise RepotError(f"{label(urn)} cannot be closed while its stack is held.")
    return found


def still_open(deployment: Deployment, wanted: Mapping[str, Properties]) -> dict[str, Properties]:
    """Return those of these objects, by URN, that the cluster does not have in this form yet.

    A preview cannot tell. State has Nebari's form, and a refresh reads no more than that has.
    """
    live = Manifests(deployment.cluster())
    return {urn: manifest for urn, manifest in wanted.items() if live.differing(manifest)}


def apply(deployment: Deployment, wanted: Iterable[Properties]) -> None:
    """Update the objects in OpenTofu's name, so that Nebari can still take them back."""
    objects = NebariObjects(deployment.cluster())
    for manifest in wanted:
        objects.apply_as_opentofu(manifest)
