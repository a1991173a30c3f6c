"""The generated secrets: listing them, revealing one, and drawing one anew."""

import secrets
import string
from dataclasses import dataclass

from repot.clouds.kubernetes.restarting import Readers
from repot.config.problems import nearest
from repot.config.validating import DEFAULT_CONFIG, ConfigPath
from repot.engine.events import OnEvent
from repot.errors import RefusedError, RepotError
from repot.guard.plan import Confirm, Plan
from repot.model.generated import can_rotate
from repot.operations.deployment import generated
from repot.operations.deployment.opening import Deployment, open_deployed
from repot.operations.deploys.deploying import deploy


@dataclass(frozen=True, kw_only=True)
class SecretInfo:
    name: str
    stack: str
    holds: str
    can_rotate: bool


def list_secrets(
    config: ConfigPath = DEFAULT_CONFIG, *, on_event: OnEvent | None = None
) -> list[SecretInfo]:
    """Those that repot generated, or took over from Nebari. It gives no value."""
    deployment = open_deployed(config, on_event)
    backend = deployment.backend
    return [
        SecretInfo(
            name=name,
            stack=backend.name(stage),
            holds=backend.states[stage].data.get(urn, ""),
            can_rotate=can_rotate(name),
        )
        for name, (stage, urn) in sorted(generated.places(deployment).items())
    ]


def reveal_secret(
    config: ConfigPath = DEFAULT_CONFIG, *, name: str, on_event: OnEvent | None = None
) -> str:
    """The value, in clear."""
    deployment = open_deployed(config, on_event)
    _find(deployment, name)
    return generated.values(deployment)[name]


def rotate_secret(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    name: str,
    confirm: Confirm | None = None,
    on_event: OnEvent | None = None,
) -> Plan:
    """Draws a new value, deploys its stack, and restarts what reads it.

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
    drawn = "".join(secrets.choice(alphabet) for _ in generated.values(deployment)[name])
    readers = Readers(deployment.cluster(), deployment.config.namespace)
    is_approved = False

    def approve(plan: Plan) -> bool:
        nonlocal is_approved
        answer = confirm is None or confirm(plan)
        is_approved |= answer
        return answer

    former = _exchange(deployment, name, drawn)
    try:
        applied = deploy(config, only=[stage], confirm=approve, on_event=on_event)
    except BaseException:  # Ctrl-C at the question too.
        if not is_approved:
            _exchange(deployment, name, former)
        raise
    for restarted in readers.restart(drawn):
        deployment.say("notice", stage, f"restarted {restarted}")
    return applied


def _find(deployment: Deployment, name: str) -> str:
    """Its stage."""
    known = generated.places(deployment)
    if name not in known:
        meant = nearest(name, known)
        advice = f"Did you mean {meant}?" if meant else "`repot secret list` names them."
        raise RepotError(f"There is no secret {name!r}. {advice}")
    return known[name][0]


def _exchange(deployment: Deployment, name: str, value: str) -> str:
    """Gives the old one."""
    backend = deployment.backend
    with backend.leased():
        backend.require_settled()
        backend.load(_find(deployment, name))
        former = generated.values(deployment)[name]
        generated.exchange(deployment, {name: value})
    return former
