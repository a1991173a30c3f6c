"""Puts a stack's state back from one of its backups."""

from collections.abc import Sequence
from functools import partial

from repot.deployment.deployment import Deployment
from repot.deployment.passphrase import OLD_PASSPHRASE_VARIABLE, former_passphrases
from repot.engine.decrypt import decrypted
from repot.errors import EngineError, RefusedError, RepotError
from repot.model.properties import Properties, label
from repot.model.repair import Repair
from repot.model.stages import STAGES, split_stack_name
from repot.state.backups import StateBackup
from repot.state.stack_state import ResourceState, StackState


def all_backups(deployment: Deployment) -> list[StateBackup]:
    backend = deployment.backend
    if not backend.has_store:
        return []
    return [each for stage in STAGES for each in backend.backups.of(backend.name(stage))]


def named_backups(deployment: Deployment, ids: Sequence[str]) -> list[StateBackup]:
    known = {each.id: each for each in all_backups(deployment)} if ids else {}
    if unknown := [each for each in ids if each not in known]:
        raise RepotError(f"There is no backup {unknown[0]}. `repot recover --backups` lists them.")
    chosen = [known[each] for each in ids]
    if len({each.stack for each in chosen}) < len(chosen):
        raise RepotError("Give --restore at most one backup for each stack.")
    return chosen


def newest_backup(deployment: Deployment, stage: str, is_running: bool) -> StateBackup | None:
    """Return the newest backup that can be read, or None if it shows the stack as emptied.

    While the stack's resources run, an empty backup is of the loss itself, and is passed over.
    """
    backups = deployment.backend.backups
    for backup in reversed(backups.of(deployment.backend.name(stage))):
        try:
            if _resources(backups.read(backup)):
                return backup
        except RepotError as error:
            deployment.say("warning", stage, str(error))
            continue
        if not is_running:
            break
    return None


def restoration(deployment: Deployment, backup: StateBackup) -> Repair:
    stage = split_stack_name(backup.stack)[1]
    exported = deployment.backend.backups.read(backup)
    if forgotten := would_forget(deployment.backend.states[stage], _resources(exported)):
        raise RefusedError(
            f"The backup {backup.id} lacks data that the state has now: {', '.join(forgotten)}. "
            "The next deploy would make that anew, and empty. Choose a later backup."
        )
    return Repair(
        kind="restore",
        stack=backup.stack,
        message=f"The state of {backup.stack} is to be restored from the backup {backup.id}.",
        apply=partial(_restore, deployment, stage, exported),
    )


def would_forget(state: StackState, backed_up: Sequence[ResourceState]) -> list[str]:
    """Return the labels of the data that restoring a backup would drop from state.

    Every password has the same ID, so only the time of its making tells two apart.
    """
    # By label, since a backup from before a refactor has other URNs.
    older = {
        label(each["urn"]): each for each in backed_up if each["custom"] and not each.get("delete")
    }

    def is_kept(now: ResourceState) -> bool:
        if (then := older.get(label(now["urn"]))) is None:
            return False
        times = {each["created"] for each in (now, then) if each.get("created")}
        return then.get("id") == now["id"] and len(times) < 2

    return sorted(label(urn) for urn in state.data if not is_kept(state.resources[urn]))


def _resources(exported: Properties) -> list[ResourceState]:
    return list(exported["deployment"].get("resources") or ())


def _restore(deployment: Deployment, stage: str, exported: Properties) -> None:
    backend = deployment.backend
    stack = backend.stack(stage)
    try:
        stack.restore(exported)
    except EngineError as error:
        if "incorrect passphrase" not in str(error):
            raise
        opened = decrypted(exported, stack.name, former_passphrases(backend.deployment))
        if opened is None:
            raise RepotError(
                f"The backup of {stack.name} has another passphrase, such as one from before a "
                f"rekey. Give that in {OLD_PASSPHRASE_VARIABLE}, and run this again."
            ) from None
        backend.overwrite(stage, opened["resources"])
    backend.project.forget_key(stack.name)
    backend.load(stage)
