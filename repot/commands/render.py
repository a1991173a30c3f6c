"""Lists the resources that a config declares, with no Pulumi CLI, lock or credentials."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from repot.clouds.registry import load_cloud
from repot.config import Config
from repot.config.lock import Identity, Lock, Upgrades, read_lock, resolve
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.config.saved import files_folder
from repot.deployment.load import load, stack_settings
from repot.engine.declaration import Declaration
from repot.engine.replay import Replayer
from repot.engine.stack_files import own_project
from repot.model.properties import mask
from repot.model.stages import stack_name


@dataclass(frozen=True, kw_only=True)
class RenderedResource:
    """One resource or component that a stack would declare."""

    stack: str
    urn: str
    type: str
    inputs: dict[str, Any]  # In Pulumi's spelling. A leaf may read [secret] or [unknown].
    protect: bool
    dependencies: list[str]


def render(config: ConfigPath = DEFAULT_CONFIG) -> list[RenderedResource]:
    """Return every resource and component that the stacks would declare."""
    loaded = load(config)
    lock = _lock_of(Path(config), loaded)
    prefix = lock.prefix if lock else loaded.deployment_name
    return [
        RenderedResource(
            stack=stack_name(prefix, stage),
            urn=each.urn,
            type=each.type,
            inputs=mask(each.inputs),
            protect=each.protect,
            dependencies=each.dependencies,
        )
        for stage, declaration in replay_offline(config, loaded).items()
        for each in declaration
    ]


def replay_offline(config: ConfigPath, loaded: Config | None = None) -> dict[str, Declaration]:
    """Return what each stack declares. `loaded` may have stand-ins for the secrets."""
    path, loaded = Path(config).absolute(), loaded or load(config)
    lock = _lock_of(path, loaded) or Lock(
        identity=Identity.of(loaded),
        state_url="",
        secrets_provider="",
        looked_up=load_cloud(loaded.provider).assume(loaded),
        upgrades=Upgrades.at_creation(),
    )
    with Replayer(path, loaded.deployment_name, lock) as replayer:
        replayer.files, replayer.program = files_folder(path), own_project(path)
        replayer.settings = stack_settings(path, decrypt=False)
        # The file alone lacks the stand-ins, and the secrets in the stacks' config.
        is_whole = not (loaded.unfilled or replayer.settings)
        return replayer.deployment(config=None if is_whole else resolve(loaded, lock).as_file())


def _lock_of(path: Path, config: Config) -> Lock | None:
    lock = read_lock(path)
    return lock if lock and lock.identity.fits(config) else None
