"""Declares the stage that the stack's name picks."""

import asyncio
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import pulumi

from repot.components.kit.component import SAFEGUARDS
from repot.config import Config, load_config
from repot.config.lock import RECORD_OUTPUT, Identity, Record, Upgrades, lock_path, resolve
from repot.errors import RepotError
from repot.model.pulumi_internals import register_transformation
from repot.model.stages import SERVICES_ONLY_KEYS, split_stack_name, stack_name, upstream
from repot.stacks.adoption import declare_saved_files, require_taken_over
from repot.stacks.context import Context
from repot.stacks.patches import apply_patches, patches_for
from repot.stacks.secret_inputs import conceal, concealed, traced_secrets
from repot.stacks.upstream import given_lock, read_outputs


async def main() -> dict[str, Any]:
    try:
        return await _declare()
    except RepotError as error:
        raise pulumi.RunError(str(error)) from None  # Pulumi prints these without a traceback.


async def _declare() -> dict[str, Any]:
    deployment, stage = split_stack_name(pulumi.get_stack())
    config_path, config = _read_config()
    # Alone, since every other step saves this stack, and a read fails while a folder's is saved.
    own = await read_outputs(deployment, stage)
    found = await asyncio.gather(*(read_outputs(deployment, each) for each in upstream(stage)))
    outputs = {**dict(zip(upstream(stage), found, strict=True)), stage: own}
    for each in upstream(stage):
        if RECORD_OUTPUT not in outputs[each]:
            raise RepotError(f"Deploy the stack {stack_name(deployment, each)} before this one.")

    record = _record(config_path, config, outputs)
    config = resolve(config, record)
    for safeguard in SAFEGUARDS:  # Components bring their own, but a provider is in none.
        register_transformation(safeguard)
    conceal(traced_secrets(config))
    saved = {}
    if adoption := record.lock and record.lock.adoption:
        require_taken_over(config, adoption, Record.from_outputs(outputs[stage]))
        saved = declare_saved_files(config_path, adoption, stage)
    upgrades = (record.lock or record).upgrades or Upgrades()
    context = Context(config, outputs, record.lock, saved, patches_for(config, stage), upgrades)
    with apply_patches(config, stage):
        _, exports = import_module(f"repot.stacks.{stage}").declare(context)
    declared = {name: value for name, value in vars(exports).items() if value is not None}
    record = record.model_copy(update={"supplied": _supplied_keys(config, stage) or None})
    return {
        **concealed(declared, traced_secrets(config)),
        RECORD_OUTPUT: record.model_dump(exclude_none=True),
    }


def _supplied_keys(config: Config, stage: str) -> list[str]:
    """Return the supplied secrets that can shape this stack, so that a plan sees one go."""
    keys = [it for it in config.supplied_keys if it != "security.keycloak.initial_root_password"]
    return [it for it in keys if stage == "services" or it.split(".")[0] not in SERVICES_ONLY_KEYS]


def _read_config() -> tuple[Path, Config]:
    settings = pulumi.Config()
    path = settings.get("config")
    if path is None:
        raise RepotError("Name the config first: pulumi config set config nebari-config.yaml")
    # Read in clear, to be validated. `conceal` marks them wherever they end up.
    secrets = dict(_flattened(settings.get_object("secrets") or {}))
    config_path = Path(path).expanduser()
    config = load_config(config_path, secrets=secrets)
    if config.prevent_deploy and not pulumi.runtime.is_dry_run():
        raise RepotError(f"`prevent_deploy` is set in {config_path}.")
    return config_path, config


def _flattened(value: Any, *path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(item, *path, str(key))
    else:
        yield ".".join(path), str(value)


def _record(config_path: Path, config: Config, outputs: Mapping[str, Mapping[str, Any]]) -> Record:
    """Return this run's record, once it is sure that state describes this deployment."""
    recorded = [record for each in outputs.values() if (record := Record.from_outputs(each))]
    for record in recorded:
        record.identity.require_same(config)
    on_disk = given_lock(config_path)
    in_state = next((record.lock for record in recorded if record.lock), None)
    if in_state and not on_disk:
        raise RepotError(
            f"This stack was deployed with a lock file, and {lock_path(config_path)} is missing. "
            "Restore it from version control, or run `repot prepare`."
        )
    lock = in_state or on_disk
    if lock:
        lock.identity.require_same(config)
        return Record(identity=Identity.of(config), lock=lock)
    upgrades = recorded[0].upgrades if recorded else Upgrades.at_creation()
    return Record(identity=Identity.of(config), upgrades=upgrades)
