"""Lists, reveals and rotates the generated secrets, and changes the state's passphrase."""

import os
import secrets
import string
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from repot.clients.kubernetes.restarts import Readers
from repot.commands.deploy.workflow import deploy_deployment
from repot.config.lock import read_lock
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.config.problems import nearest
from repot.deployment import generated_secrets
from repot.deployment.backend import Backend
from repot.deployment.deployment import Deployment
from repot.deployment.load import load
from repot.deployment.open import open_deployed
from repot.deployment.passphrase import (
    OLD_PASSPHRASE_VARIABLE,
    PASSPHRASE,
    PASSPHRASE_VARIABLE,
    key_file,
    passphrase_environment,
    require_passphrase,
)
from repot.engine.events import Event, EventSink, OnEvent
from repot.engine.fork_client import shared_fork_server
from repot.errors import EngineError, RefusedError, RepotError
from repot.guard.plan import Confirm, Plan
from repot.model.files import replace_file
from repot.model.generated import can_rotate
from repot.model.stages import STAGES


@dataclass(frozen=True, kw_only=True)
class SecretInfo:
    """A generated secret, without its value."""

    name: str
    stack: str
    holds: str
    can_rotate: bool


def list_secrets(
    config: ConfigPath = DEFAULT_CONFIG, *, on_event: OnEvent | None = None
) -> list[SecretInfo]:
    """List the secrets that repot generated or took over from Nebari, without their values."""
    deployment = open_deployed(config, on_event)
    backend = deployment.backend
    return [
        SecretInfo(
            name=name,
            stack=backend.name(stage),
            holds=backend.states[stage].data.get(urn, ""),
            can_rotate=can_rotate(name),
        )
        for name, (stage, urn) in sorted(generated_secrets.places(deployment).items())
    ]


def reveal_secret(
    config: ConfigPath = DEFAULT_CONFIG, *, name: str, on_event: OnEvent | None = None
) -> str:
    """Return a generated secret's value, decrypted."""
    deployment = open_deployed(config, on_event)
    _find(deployment, name)
    return generated_secrets.values(deployment)[name]


def rotate_secret(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    name: str,
    confirm: Confirm | None = None,
    on_event: OnEvent | None = None,
) -> Plan:
    """Generate a new value for a secret, deploy its stack, and restart what reads it.

    Unless the plan is approved, the old value stays. After a later failure, rotate again.
    """
    deployment = open_deployed(config, on_event)
    stage = _find(deployment, name)
    if not can_rotate(name):
        raise RefusedError(
            f"{name} cannot be rotated here: its server or its clients keep the first value, and "
            "a new one would lock them out. `repot secret list` shows those that can."
        )
    if deployment.backend.states[stage].status or deployment.config.prevent_deploy:
        raise RefusedError("A rotation needs a deploy. Run `repot deploy` first.")
    alphabet = string.ascii_letters + string.digits
    drawn = "".join(secrets.choice(alphabet) for _ in generated_secrets.values(deployment)[name])
    readers = Readers(deployment.cluster(), deployment.config.namespace)
    is_approved = False

    def approve(plan: Plan) -> bool:
        nonlocal is_approved
        answer = confirm is None or confirm(plan)
        is_approved |= answer
        return answer

    former = _exchange(deployment, name, drawn)
    try:
        with shared_fork_server(deployment.config.provider):
            applied = deploy_deployment(deployment, only=[stage], confirm=approve)
    except BaseException:  # Ctrl-C at the question too.
        if not is_approved:
            _exchange(deployment, name, former)
        raise
    for restarted in readers.restart(drawn):
        deployment.say("notice", stage, f"restarted {restarted}")
    return applied


def _find(deployment: Deployment, name: str) -> str:
    """Return the stage that has a secret, or raise."""
    known = generated_secrets.places(deployment)
    if name not in known:
        meant = nearest(name, known)
        advice = f"Did you mean {meant}?" if meant else "`repot secret list` names them."
        raise RepotError(f"There is no secret {name!r}. {advice}")
    return known[name][0]


def _exchange(deployment: Deployment, name: str, value: str) -> str:
    """Put a value in a secret's place in state, and return the old one."""
    backend = deployment.backend
    with backend.leased():
        backend.require_no_crash()
        backend.load(_find(deployment, name))
        former = generated_secrets.values(deployment)[name]
        generated_secrets.exchange(deployment, {name: value})
    return former


def rekey(
    config: ConfigPath = DEFAULT_CONFIG, *, new_passphrase: str, on_event: OnEvent | None = None
) -> None:
    """Encrypt every stack's secrets with a new passphrase.

    The present passphrase is found as usual. If this is cut short, repeat it with the same two.

    Each stack gets a new backup. Those from before keep the old passphrase.
    """
    if not new_passphrase.isprintable() or new_passphrase.strip() != (new_passphrase or None):
        raise RepotError("The new passphrase must be one line of text, with no space at its ends.")
    path, loaded = Path(config).absolute(), load(config)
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
    emit = EventSink(on_event).emit
    old, new = (
        Backend(path, loaded, name, lock.state_url, emit, lock.stack_prefix) for _ in range(2)
    )
    old.find_stacks()
    if old.stages != list(STAGES):
        raise RepotError(f"Not every stack is in {old.url}. Run `repot recover`.")
    new.project.environment[PASSPHRASE_VARIABLE] = new_passphrase
    with old.alone():
        if repairs := old.stale_locks.repairs():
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
    former.hardlink_to(file)
    replace_file(file, os.fsencode(passphrase), mode=0o600)
    return f"{file} has the new passphrase, and {former.name} the old, for earlier backups."
