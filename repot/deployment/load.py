"""Loads a config together with the secrets in its stacks' own Pulumi config."""

import json
from contextlib import suppress
from pathlib import Path

from repot.config import Config, ConfigError, Problem, load_config, load_with_warnings
from repot.config.lock import read_lock
from repot.config.overlay import dotted_secrets
from repot.config.path import ConfigPath
from repot.deployment.passphrase import passphrase_environment
from repot.engine.stack_config import Settings, read_settings
from repot.engine.stack_files import generated_folder, own_project, read_yaml, stack_files
from repot.errors import RepotError
from repot.model.stages import PROJECT, STAGES, stack_name


def load(config: ConfigPath) -> Config:
    """Return a config as it is deployed, or raise `ConfigError`."""
    return load_and_warnings(config)[0]


def load_and_warnings(config: ConfigPath) -> tuple[Config, list[Problem]]:
    secrets: dict[str, str] = {}
    for stack, settings in stack_settings(Path(config).absolute()).items():
        for key, text in dotted_secrets(_secrets_block(stack, settings)):
            if secrets.setdefault(key, text) != text:
                raise RepotError(
                    f"`secrets.{key}` has another value in the config of {stack} than in an "
                    "earlier stack's. Set the same one in both."
                )
    return load_with_warnings(config, secrets=secrets)


def _secrets_block(stack: str, settings: Settings) -> object:
    with suppress(ValueError):
        if isinstance(block := json.loads(settings.get(f"{PROJECT}:secrets", "{}")), dict):
            return block
    raise RepotError(
        f"`secrets` in the config of {stack} must be a block of keys. Set each with "
        "`pulumi config set --secret --path secrets.<dotted key>`."
    )


def stack_settings(path: Path, decrypt: bool = True) -> dict[str, Settings]:
    """Return the Pulumi config of each of a deployment's stacks, by the stack's name."""
    folder = own_project(path) or generated_folder(path)
    files = stack_files(folder)
    if folder == generated_folder(path) and not has_settings(folder):
        return {}
    lock, name = read_lock(path), None
    with suppress(ConfigError):  # Whoever loads the config reports that.
        name = load_config(path, unfilled_ok=True).deployment_name
    environment = passphrase_environment(name) if name else {}
    if lock:
        environment["PULUMI_BACKEND_URL"] = lock.state_url
    prefix = lock.prefix if lock else name
    stacks = [stack_name(prefix, stage) for stage in STAGES] if prefix else []
    if not (lock and lock.stack_prefix):  # Plain Pulumi may have made them under other names.
        stacks += [stack for stack in files if stack not in stacks]
    return {it: read_settings(folder, it, environment if decrypt else None) for it in stacks}


def has_settings(folder: Path) -> bool:
    """Return whether anyone has run `pulumi config set` in a project."""
    return any(read_yaml(file).get("config") for file in stack_files(folder).values())
