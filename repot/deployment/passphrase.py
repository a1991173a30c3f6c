"""Which key encrypts a deployment's state, and which texts must never be shown."""

import os
import secrets
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from repot import redaction
from repot.config import Config
from repot.errors import RepotError
from repot.model.properties import leaves
from repot.redaction import MASK, SHORTEST_TRACED, hide
from repot.state.stack_state import StackState

if TYPE_CHECKING:  # A deploy with nothing to do loads no client.
    from repot.clouds.base import Cloud

PASSPHRASE = "passphrase"
PASSPHRASE_VARIABLE, _FILE = "PULUMI_CONFIG_PASSPHRASE", "PULUMI_CONFIG_PASSPHRASE_FILE"
OLD_PASSPHRASE_VARIABLE = "REPOT_OLD_PASSPHRASE"

OfferKeyFile = Callable[[Path], bool]


def key_file(deployment: str) -> Path:
    """Return the path of the passphrase's file.

    It is outside any checkout, so that it cannot be committed.
    """
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return folder / "repot" / f"{deployment}.passphrase"


def passphrase_environment(deployment: str) -> dict[str, str]:
    """Return the variables that Pulumi needs to find the passphrase, beyond this process's."""
    given = PASSPHRASE_VARIABLE in os.environ or os.environ.get(_FILE)
    return {_FILE: str(key_file(deployment))} if not given and key_file(deployment).exists() else {}


def choose_provider(config: Config, cloud: "Cloud") -> str:
    """Choose the secrets provider of a new deployment."""
    if config.state.secrets_provider:
        return config.state.secrets_provider
    if has_passphrase(config.deployment_name):
        return PASSPHRASE
    return cloud.default_secrets_provider(config) or PASSPHRASE


def has_passphrase(deployment: str) -> bool:
    return _passphrase(deployment) is not None


def require_passphrase(deployment: str, offer: OfferKeyFile | None = None) -> None:
    found = _passphrase(deployment)
    path = key_file(deployment)
    if found is None and offer and offer(path):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.touch(mode=0o600, exist_ok=False)
        path.write_text(secrets.token_urlsafe(32))
    elif found is None:
        raise RepotError(
            f"The state's secrets need a passphrase. Set {PASSPHRASE_VARIABLE} or {_FILE}, "
            f"or put it in {path}. Keep a copy: without it the state cannot be read."
        )
    elif not found.strip():
        raise RepotError("The passphrase is blank, which would leave every secret readable.")


def former_passphrases(deployment: str) -> list[str]:
    """Return those from before a rekey: the one that the operator gives, and those that it kept."""
    file = key_file(deployment)
    kept = sorted(file.parent.glob(f"{file.name}.until-*"), reverse=True)
    given = os.environ.get(OLD_PASSPHRASE_VARIABLE)
    return [*([given] if given else []), *(os.fsdecode(it.read_bytes()).strip() for it in kept)]


def _passphrase(deployment: str) -> bytes | None:
    if PASSPHRASE_VARIABLE in os.environ:
        return os.fsencode(os.environ[PASSPHRASE_VARIABLE])
    path = os.environ.get(_FILE) or passphrase_environment(deployment).get(_FILE)
    try:
        return Path(path).read_bytes() if path else None
    except OSError as error:
        raise RepotError(f"The passphrase file {path} cannot be read: {error.strerror}.") from None


def redact(text: str, config: Config, states: Iterable[StackState]) -> str:
    """Mask a provider's, a chart's or a pod's text, which may quote anything that it was given.

    Beyond what all output is cleared of, this masks short secrets and free-form values.
    """
    pairs = zip(leaves(config.revealed()), leaves(config.masked()), strict=True)
    free_form = {
        clear
        for clear, shown in pairs
        if shown == MASK and isinstance(clear, str) and len(clear) >= SHORTEST_TRACED
    }
    generated = {secret for state in states for secret in state.generated_secrets}
    return redaction.redact(hide(text, {*config.secret_texts(), *free_form, *generated}))
