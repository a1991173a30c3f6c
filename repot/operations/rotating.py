"""The generated secrets: listing them, revealing one, and drawing one anew."""

import json
import secrets
import string
from dataclasses import dataclass
from fnmatch import fnmatchcase

from repot.clouds.restarting import Readers
from repot.config.problems import nearest
from repot.config.validating import DEFAULT_CONFIG, ConfigPath
from repot.engine.events import OnEvent
from repot.errors import RefusedError, RepotError
from repot.guard.plan import Plan
from repot.model.keycloak import ROOT_SECRET
from repot.model.properties import SECRET_MARK, reveal, short_type, urn_name
from repot.operations.deploying import Confirm, deploy
from repot.operations.deployment import Deployment, open_deployed

# By type, the output that has the value.
_GENERATED = {"RandomPassword": "result", "PrivateKey": "privateKeyPem"}
# All who use these read them at each start. A database keeps the password of its first one.
ROTATABLE = (
    "*-client-secret",
    "conda-store-token-*",
    "extension-*-signing-key",
    "forward-auth-cookie-secret",
    "hub-token-dask-gateway",
    "jupyterhub-apps-key",
    "jupyterhub-proxy-token",
)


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
            can_rotate=_can_rotate(name),
        )
        for name, (stage, urn) in sorted(_generated(deployment).items())
    ]


def reveal_secret(
    config: ConfigPath = DEFAULT_CONFIG, *, name: str, on_event: OnEvent | None = None
) -> str:
    """The value, in clear."""
    deployment = open_deployed(config, on_event)
    if name == ROOT_SECRET:  # The config's first one prevailed over the one that was drawn.
        return str(deployment.output("identity", "root_password"))
    return _value(deployment, *_find(deployment, name))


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
    stage, urn = _find(deployment, name)
    if not _can_rotate(name):
        raise RefusedError(
            f"{name} cannot be rotated here: its server or its clients keep the first value, and "
            "a new one would lock them out. `repot secret list` shows those that can."
        )
    if deployment.backend.states[stage].status or deployment.config.prevent_deploy:
        raise RefusedError("A rotation needs a deploy. Run `repot deploy` first.")
    alphabet = string.ascii_letters + string.digits
    drawn = "".join(secrets.choice(alphabet) for _ in _value(deployment, stage, urn))
    readers = Readers(deployment.cluster(), deployment.config.namespace)
    is_approved = False

    def approve(plan: Plan) -> bool:
        nonlocal is_approved
        answer = confirm is None or confirm(plan)
        is_approved |= answer
        return answer

    former = _exchange(deployment, stage, urn, drawn)
    try:
        applied = deploy(config, only=[stage], confirm=approve, on_event=on_event)
    except BaseException:  # Ctrl-C at the question too.
        if not is_approved:
            _exchange(deployment, stage, urn, former)
        raise
    for restarted in readers.restart(drawn):
        deployment.say("notice", stage, f"restarted {restarted}")
    return applied


def _can_rotate(name: str) -> bool:
    return any(fnmatchcase(name, each) for each in ROTATABLE)


def _generated(deployment: Deployment) -> dict[str, tuple[str, str]]:
    """The stage and URN of each, by name."""
    return {
        urn_name(urn): (stage, urn)
        for stage, state in deployment.backend.states.items()
        for urn, each in state.managed.items()
        if short_type(each["type"]) in _GENERATED
    }


def _find(deployment: Deployment, name: str) -> tuple[str, str]:
    known = _generated(deployment)
    if name not in known:
        meant = nearest(name, known)
        advice = f"Did you mean {meant}?" if meant else "`repot secret list` names them."
        raise RepotError(f"There is no secret {name!r}. {advice}")
    return known[name]


def _value(deployment: Deployment, stage: str, urn: str) -> str:
    stored = deployment.backend.states[stage].resources[urn]
    return str(reveal(stored["outputs"][_GENERATED[short_type(stored["type"])]]))


def _exchange(deployment: Deployment, stage: str, urn: str, value: str) -> str:
    """A generated password exists only in state, so nothing needs replacing. Gives the old one."""
    backend = deployment.backend
    with backend.leased():
        backend.require_settled()
        backend.load(stage)
        former, stack = _value(deployment, stage, urn), backend.stack(stage)
        resources = stack.checkpoint()["resources"]
        for each in resources:
            if each["urn"] == urn:
                each["outputs"]["result"] = SECRET_MARK | {"plaintext": json.dumps(value)}
        stack.overwrite(resources)
    return former
