"""Hashes that tell whether all that a stack depends on is as it was."""

from collections.abc import Collection, Mapping

from repot.config.saved import files_folder, read_saved
from repot.deployment.deployment import Deployment
from repot.deployment.digests import code_digests, ordered_keys, project_digest, slow_hash
from repot.deployment.last_applied import record_config
from repot.deployment.up_to_date import record_up_to_date
from repot.model.properties import Properties, reveal
from repot.model.stages import SERVICES_ONLY_KEYS, STAGES, upstream


def remember_applied(deployment: Deployment, stage: str) -> None:
    """Record that a stack is now in line with the config, whether or not that took an update."""
    backend = deployment.backend
    record_config(deployment, stage)
    if backend.store is not None:
        outputs = {each: state.outputs for each, state in backend.states.items()}
        backend.store.write(
            f"{backend.name(stage)}.applied", _fingerprint(deployment, stage, outputs)
        )


def remember_if_up_to_date(deployment: Deployment, skipped: Collection[str]) -> None:
    """Record after a deploy that every stack is up to date, unless a skipped one is not."""
    backend = deployment.backend
    outputs = {stage: state.outputs for stage, state in backend.states.items()}
    in_line = all(is_as_last_applied(deployment, stage, outputs) for stage in skipped)
    if in_line and backend.store and backend.pulumi_files:
        written_at = [backend.states[stage].written_at for stage in STAGES]
        record_up_to_date(
            deployment.path, deployment.config, backend.store, backend.pulumi_files, written_at
        )


def is_as_last_applied(
    deployment: Deployment, stage: str, outputs: Mapping[str, Properties]
) -> bool:
    backend = deployment.backend
    if backend.store is None or not backend.states[stage].outputs:
        return False
    return backend.store.read(f"{backend.name(stage)}.applied") == _fingerprint(
        deployment, stage, outputs
    )


def _fingerprint(deployment: Deployment, stage: str, outputs: Mapping[str, Properties]) -> bytes:
    settings = {
        key: value
        for key, value in deployment.config.revealed().items()
        if stage == "services" or key not in SERVICES_ONLY_KEYS
    }
    if "patches" in settings:
        settings["patches"] = settings["patches"].get(stage)
    earlier = {each: reveal(outputs[each]) for each in upstream(stage)}
    # Any other write to the stack, by plain `pulumi` or by a failed run, changes the time.
    written_at = deployment.backend.states[stage].written_at
    names = deployment.lock.adoption.files if deployment.lock.adoption else []
    saved = read_saved(files_folder(deployment.path), names, stage)
    code = [*code_digests(deployment.config), project_digest(deployment.path)]
    order = ordered_keys(deployment.config) if stage == "services" else []
    return slow_hash([settings, order, saved, earlier, code, written_at]).encode()
