"""How a pipeline signs in to a cloud, and what its identity must be allowed."""

import hashlib
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from repot.config import Config

TOKEN_FILE = "/tmp/oidc-token"
S3_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")  # For the state.
# Only where the cluster is the operator's own.
WRITE_KUBECONFIG = 'mkdir -p ~/.kube && printf %s "$KUBECONFIG_TEXT" > ~/.kube/config'


@dataclass(frozen=True)
class Claims:
    """What the pipeline's OIDC token says."""

    issuer: str
    subject: str


@dataclass(frozen=True, kw_only=True)
class Access:
    """How a generated pipeline signs in to one cloud."""

    tools: Sequence[str] = ()  # Shell lines that install what a kubeconfig runs.
    secrets: Sequence[str] = ()  # Where there is no OIDC.
    variables: Sequence[str] = ()  # Those that the set-up script prints.
    audience: str = ""
    github_steps: Sequence[Mapping[str, Any]] = ()
    with_token_file: Sequence[str] = ()  # Shell lines, once the token is in `TOKEN_FILE`.
    # From the config and the identity's name: variables for the set-up script, and more files.
    setup: Callable[[Config, str], tuple[dict[str, str], dict[str, str]]] | None = None
    advice: Sequence[str] = ()


def setup_files(access: Access, config: Config, name: str, claims: Claims) -> dict[str, str]:
    """Return the script that makes the identity, and the files that it reads. OIDC needs them."""
    if access.setup is None:
        return {}
    own, beside = access.setup(config, name)
    given = {"issuer": claims.issuer, "subject": claims.subject, "audience": access.audience, **own}
    lines = "".join(f"{key}={shlex.quote(value)}\n" for key, value in given.items())
    script = (
        files(__package__).joinpath(f"{config.provider}/ci_setup.sh").read_text(encoding="utf-8")
    )
    heading = "#!/bin/sh\n# Makes the pipeline's identity. Run it once, as an administrator.\n"
    return {"setup.sh": f"{heading}set -eu\n{lines}\n{script}", **beside}


def shortened(name: str, longest: int) -> str:
    digest = hashlib.sha256(name.encode()).hexdigest()[:6]
    return name if len(name) <= longest else f"{name[: longest - 7]}-{digest}"


def github_inputs(**variables: str) -> dict[str, str]:
    return {key.replace("_", "-"): f"${{{{ vars.{name} }}}}" for key, name in variables.items()}
