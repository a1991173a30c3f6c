"""The part of an import that writes: the stacks, the saved files and the lock."""

from collections.abc import Collection, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from repot.config.lock import Lock
from repot.config.saved import files_folder, read_saved, write_saved
from repot.deployment.deployment import Deployment
from repot.deployment.open import open_deployment
from repot.deployment.passphrase import OfferKeyFile
from repot.engine.events import EventSink
from repot.engine.scheduler import run_concurrently
from repot.errors import RefusedError, RepotError
from repot.migrate.checkpoint import with_status
from repot.model.stages import STAGES
from repot.state.stack_state import ResourceState


def open_for_import(
    path: Path,
    events: EventSink,
    state_url: str | None,
    looked_up: Mapping[str, Any],
    offer_key_file: OfferKeyFile | None,
) -> Deployment:
    deployment = open_deployment(path, events.emit, state_url=state_url, looked_up=looked_up)
    config = deployment.config
    _require_not_taken_over(deployment)
    is_shared = config.terraform_state.type == "remote"
    is_placed = state_url or config.state.url or deployment.is_deployed
    if is_shared and not (is_placed or deployment.cloud.default_state_url(config)):
        raise RepotError(
            "Nebari kept this deployment's state in the cluster, where any checkout could reach "
            "it. Say where repot is to keep its own, with --state-url or `state.url`: "
            "s3://bucket, say, or file:///folder for one that you back up."
        )
    deployment.require_pulumi_and_key(offer_key_file)
    return deployment


def record_import(
    deployment: Deployment,
    lock: Lock,
    files: Mapping[str, str],
    resources: Mapping[str, list[ResourceState]],
    held: Collection[str],
) -> None:
    """Write the saved files, the lock file and the stacks.

    Each step can be done again, and a deploy refuses until all have been.
    """
    backend = deployment.backend

    def record(stage: str, _: object) -> None:
        deployment.say("progress", stage, "recording")
        status = "held" if stage in held else "imported"
        backend.overwrite(stage, with_status(resources[stage], status))

    deployment.create_store()
    with backend.leased():
        _require_not_taken_over(deployment)
        backend.unlock()
        _save_files(deployment, files)
        deployment.lock = lock
        deployment.create_stacks_and_lock()
        run_concurrently(STAGES, record)


def _require_not_taken_over(deployment: Deployment) -> None:
    if deployment.has_own_stacks:
        raise RefusedError(
            f"repot already manages {deployment.config.deployment_name}, by the state in "
            f"{deployment.backend.url}. An import would overwrite that with Nebari's older one."
        )


def _save_files(deployment: Deployment, files: Mapping[str, str]) -> None:
    """Write the saved files.

    Those that differ may have been edited since an earlier import, and so are put aside.
    """
    folder = files_folder(deployment.path)
    present = [name for name in files if (folder / name).is_file()]
    found = {
        f"{stage}/{name}": text
        for stage in STAGES
        for name, text in read_saved(folder, present, stage).items()
    }
    if any(files[name] != text for name, text in found.items()):
        names = (folder.with_name(f"{folder.name}.{number}") for number in count(1))
        aside = folder.rename(next(each for each in names if not each.exists()))
        deployment.say("notice", None, f"Moved the earlier {folder.name} to {aside.name}.")
    write_saved(folder, files)
