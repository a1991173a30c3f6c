"""Tells which stacks' state is lost, as opposed to never deployed or rightly destroyed."""

from collections.abc import Iterator
from contextlib import suppress

from repot.clients.kubernetes.helm import read_releases
from repot.commands.recover.dropped_data import require_none_dropped
from repot.deployment.deployment import Deployment
from repot.errors import RefusedError, RepotError
from repot.model.stages import STAGES, downstream, upstream

_CLAIM, _RELEASE = "kubernetes:core/v1:PersistentVolumeClaim", "kubernetes:helm.sh/v3:Release"


def require_none_forgotten(deployment: Deployment) -> None:
    """Refuse if a stack's state is empty and its data exists.

    New passwords must never be laid over that.
    """
    for stage, running in _forgotten(deployment):
        raise RefusedError(
            f"The state of {deployment.backend.name(stage)} is empty, but its {running} exists. "
            "Run `repot recover` to restore or rebuild that state."
        )
    require_none_dropped(deployment)


def lost_stages(deployment: Deployment) -> list[str]:
    backend = deployment.backend
    states = backend.states
    empty = [stage for stage in STAGES if not states[stage].resources]
    if len(empty) == len(STAGES):
        return empty if deployment.cloud.existing_cluster(deployment.config) else []
    if deployment.is_import_unfinished:
        return []
    found = {stage for stage, _ in _forgotten(deployment)}
    found |= {stage for stage in empty if any(states[each].managed for each in downstream(stage))}
    return [each for each in empty if any(each in (lost, *downstream(lost)) for lost in found)]


def _forgotten(deployment: Deployment) -> Iterator[tuple[str, str]]:
    """Yield each empty stack that could be deployed next, with data of its own that exists."""
    states, config = deployment.backend.states, deployment.config
    outputs = {stage: state.outputs for stage, state in states.items()}
    candidates = [
        stage
        for stage in STAGES
        if "addons" in upstream(stage)
        and not states[stage].resources
        and all(outputs[each] for each in upstream(stage))
    ]
    if not candidates:
        return
    running: set[tuple[str, str]] = set()
    with suppress(RepotError):  # An outage must not block its own repair.
        cluster = deployment.cluster()
        claims = cluster.listed(
            cluster.core.list_namespaced_persistent_volume_claim, config.namespace
        )
        running |= {(_CLAIM, each.metadata.name) for each in claims}
        running |= {(_RELEASE, name) for name in read_releases(cluster, config.namespace)}
    deployment.restore_saved_files()
    with deployment.replayer() as replayer:
        for stage in candidates if running else ():
            for each in replayer.stack(stage, outputs):
                name = each.plain.get("metadata", each.plain).get("name")
                if (each.type, name) in running:
                    yield stage, f"{'claim' if each.type == _CLAIM else 'Helm release'} {name}"
                    break
