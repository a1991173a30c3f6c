"""Nebari's bucket of states, and the locks on them. Nothing here writes."""

from contextlib import suppress
from typing import Any

from google.api_core.exceptions import Forbidden, NotFound

from repot.clouds.gcp.calls import gcp_settings
from repot.config import Config
from repot.errors import RepotError
from repot.model.nebari import NEBARI_STAGES
from repot.state.gcs_calls import explained, storage_client
from repot.tfstate.store import StateLock, Store, StoredState

_STATE, _LOCK = "default.tfstate", "default.tflock"


def read_bucket(config: Config) -> Store:
    bucket = f"{config.deployment_name}-terraform-state"
    prefix = f"terraform/{config.project_name}/"

    def place_of(stage: str) -> str:
        return f"gs://{bucket}/{prefix}{stage}/{_STATE}"

    client, states, locks = storage_client(gcp_settings(config).project), [], []
    with explained(f"Nebari's bucket {bucket}"):
        try:
            objects = list(client.list_blobs(bucket, prefix=prefix))
        except NotFound:
            raise RepotError(
                f"There is no bucket {bucket}, where Nebari would keep this config's states. "
                "Check `project_name`, `namespace` and `terraform_state.type`, or name a folder "
                "of states with --from."
            ) from None
        for each in objects:
            stage, _, file = each.name.removeprefix(prefix).rpartition("/")
            # By name alone. The bucket is versioned, so the listed version outlasts a deletion.
            current = client.bucket(bucket).blob(each.name)
            if stage and file == _STATE:
                states.append(StoredState(stage, place_of(stage), _state(current, stage)))
            elif stage and file == _LOCK:
                with suppress(NotFound):
                    note, place = current.download_as_bytes(), f"gs://{bucket}/{each.name}"
                    locks.append(StateLock(place_of(stage), note, file=place))
    return Store(states=states, locks=locks, place_of=place_of)


def _state(blob: Any, stage: str) -> bytes:
    try:
        return bytes(blob.download_as_bytes())
    except Forbidden:
        if stage in NEBARI_STAGES:
            raise
        return b""  # Of a plugin's state, the name is enough.
