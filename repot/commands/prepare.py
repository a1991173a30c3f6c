"""Everything that plain `pulumi` needs, short of deploying."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment.open import open_deployment
from repot.deployment.passphrase import OfferKeyFile
from repot.engine.events import OnEvent
from repot.engine.install import search_path
from repot.model.stages import STAGES


@dataclass(frozen=True, kw_only=True)
class Prepared:
    """The folder and the environment in which plain `pulumi` works on a deployment."""

    directory: Path  # The Pulumi project to run `pulumi` in.
    environment: dict[str, str]  # It holds no secret, so a passphrase variable must stay set.
    stacks: list[str]  # In an order in which they can be deployed.


def prepare(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    offer_key_file: OfferKeyFile | None = None,
    on_event: OnEvent | None = None,
) -> Prepared:
    """Make the state store, the lock file, the stacks and the Pulumi project. Safe to repeat.

    Where a passphrase is needed and none is set, `offer_key_file` is asked whether to write one
    to the given path.
    """
    deployment = open_deployment(config, on_event)
    deployment.require_no_unknown_platform()
    deployment.require_pulumi_and_key(offer_key_file)
    deployment.create_store()
    deployment.restore_saved_files()
    backend = deployment.backend
    # With every stack in place, this only reads, and so can run beside a deploy.
    with (
        nullcontext()
        if deployment.is_deployed and backend.stages == list(STAGES)
        else backend.leased()
    ):
        deployment.create_stacks_and_lock()
        deployment.write_project()
    return Prepared(
        directory=backend.project.directory,
        environment=backend.project.environment | search_path(),
        stacks=[backend.name(stage) for stage in STAGES],
    )
