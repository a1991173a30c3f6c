"""The first deploy after an import, which takes the deployment from Nebari."""

from collections.abc import Mapping

from repot.clients.kubernetes.nebari_objects import NEBARI_MANAGERS, NebariObjects
from repot.commands.import_.nebari_states import find_states
from repot.config import Config
from repot.config.lock import Adoption
from repot.deployment.deployment import Deployment
from repot.errors import MissingStateError, RefusedError
from repot.migrate.checkpoint import FIELD_MANAGER
from repot.migrate.manifests import is_object
from repot.model import kuberhealthy
from repot.model.outputs import CUTOVER_VARIABLE
from repot.model.properties import reveal
from repot.tfstate.resources import LegacyState


def is_pending(deployment: Deployment) -> bool:
    return any(state.status == "imported" for state in deployment.backend.states.values())


def require_ready(deployment: Deployment) -> None:
    """Refuse to deploy an import unless Nebari is locked out and has changed nothing since."""
    adoption = deployment.lock.adoption
    if adoption is None:
        return
    if deployment.config.managed_by is None:
        raise RefusedError(
            f"Add `managed_by: repot` to {deployment.path.name}, and commit it. Nebari rejects "
            "that key, so no forgotten pipeline can then deploy over repot."
        )
    if not is_pending(deployment):
        return
    now = revisions(nebari_states(deployment, adoption), deployment.config)
    if moved := sorted({stage for stage, _ in now.items() ^ adoption.states.items()}):
        remedy = "`repot import --undo`" if deployment.has_own_stacks else "`repot import` again"
        raise RefusedError(
            f"Nebari has changed its state ({', '.join(moved)}) since the import, so what was "
            f"checked may no longer hold. Stop whatever runs Nebari. Run {remedy}."
        )


def nebari_states(deployment: Deployment, adoption: Adoption) -> dict[str, LegacyState]:
    """Read the states that Nebari itself would use, rather than the copies that `--from` named."""
    try:
        return find_states(deployment.config, deployment.path)
    except MissingStateError:
        if adoption.source is None:
            raise
        return find_states(
            deployment.config, deployment.path, deployment.path.parent / adoption.source
        )


def revisions(states: Mapping[str, LegacyState], config: Config) -> dict[str, str]:
    """Return the revision of each state that an import takes resources from."""
    return {
        stage: state.revision
        for stage, state in states.items()
        if config.adopts(stage) and state.resources
    }


def take_over(deployment: Deployment, stage: str) -> None:
    if deployment.backend.states[stage].status == "imported":
        pass_fields(deployment, stage)
        deployment.backend.stack(stage).set_program_environment({CUTOVER_VARIABLE: "true"})


def pass_fields(deployment: Deployment, stage: str) -> None:
    """Make repot the manager of the fields that OpenTofu set.

    Otherwise it could never remove one.
    """
    state = deployment.backend.states[stage]
    if targets := [
        reveal(each["inputs"]) for each in state.managed.values() if is_object(each["type"])
    ]:
        objects = NebariObjects(deployment.cluster())
        for target in targets:
            objects.pass_fields(target, NEBARI_MANAGERS, FIELD_MANAGER, "Apply")
    if stage == "services" and deployment.config.monitoring.healthchecks.enabled:
        NebariObjects(deployment.cluster()).give_to_helm(
            kuberhealthy.CHART_OBJECTS, kuberhealthy.RELEASE, deployment.config.namespace
        )
