"""Encrypts every stack's secrets with a new passphrase."""

import os
from datetime import UTC, datetime
from pathlib import Path

from repot.config import load_config
from repot.config.lock import read_lock
from repot.config.validating import DEFAULT_CONFIG, ConfigPath
from repot.engine.events import Event, OnEvent, Voice
from repot.errors import EngineError, RepotError
from repot.model.stages import STAGES
from repot.operations.deployment.backend import Backend
from repot.operations.deployment.secrets import (
    OLD_PASSPHRASE_VARIABLE,
    PASSPHRASE,
    PASSPHRASE_VARIABLE,
    key_file,
    passphrase_environment,
    require_passphrase,
)


def rekey(
    config: ConfigPath = DEFAULT_CONFIG, *, new_passphrase: str, on_event: OnEvent | None = None
) -> None:
    """The present passphrase is found as usual. If this is cut short, repeat it with the same two.

    Each stack gets a new backup. Those from before keep the old passphrase.
    """
    if not new_passphrase.isprintable() or new_passphrase.strip() != (new_passphrase or None):
        raise RepotError("The new passphrase must be one line of text, with no space at its ends.")
    path, loaded = Path(config).absolute(), load_config(config)
    lock, name = read_lock(path), loaded.deployment_name
    if lock is None:
        raise RepotError(f"{config} has no lock file. If it is deployed, run `repot prepare`.")
    lock.identity.require_same(loaded)
    if lock.secrets_provider != PASSPHRASE:
        raise RepotError(
            f"This state's key is {lock.secrets_provider}, and no passphrase. Rotate it in the "
            "service that keeps it."
        )
    require_passphrase(name)
    emit = Voice(on_event).emit
    old, new = (Backend(path, loaded, name, lock.state_url, emit) for _ in range(2))
    old.find_stacks()
    if old.stages != list(STAGES):
        raise RepotError(f"Not every stack is in {old.url}. Run `repot recover`.")
    new.project.environment[PASSPHRASE_VARIABLE] = new_passphrase
    with old.alone():
        if repairs := old.remains.repairs():
            raise RepotError(f"{repairs[0].message} Run `repot recover` first.")
        # All are opened first, so that a wrong passphrase changes none.
        for stage in [each for each in STAGES if _is_yet_to_do(old, new, each)]:
            old.require_lease()
            old.stack(stage).change_passphrase(new_passphrase)
            emit(Event("progress", old.name(stage), "re-keyed"))
        new.load(*STAGES)
    emit(Event("notice", None, _hand_over(name, new_passphrase)))


def _is_yet_to_do(old: Backend, new: Backend, stage: str) -> bool:
    old.project.forget_key(old.name(stage))
    try:
        old.stack(stage).state()
    except EngineError:
        new.stack(stage).state()
        return False
    return True


def _hand_over(deployment: str, passphrase: str) -> str:
    advice = (
        f"To restore an earlier backup, `recover` needs the old one in {OLD_PASSPHRASE_VARIABLE}."
    )
    if not passphrase_environment(deployment):
        return f"Use the new passphrase from now on, in pipelines too. {advice}"
    file = key_file(deployment)
    former = file.with_name(f"{file.name}.until-{datetime.now(UTC):%Y%m%dT%H%M%SZ}")
    draft = file.with_name(f"{file.name}.draft")
    draft.touch(mode=0o600)
    draft.write_bytes(os.fsencode(passphrase))
    former.hardlink_to(file)
    draft.replace(file)
    return f"{file} has the new passphrase, and {former.name} the old, for earlier backups."
