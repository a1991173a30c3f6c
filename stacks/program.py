"""Declares the stage that the stack's name picks."""

import asyncio
import os
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import pulumi

from repot.components.kit.component import SAFEGUARDS
from repot.config import Config, ConfigError, load_config
from repot.config.lock import RECORD_OUTPUT, Identity, Record, Upgrades, lock_path, resolve
from repot.config.overlay import dotted_secrets
from repot.errors import RepotError
from repot.model.outputs import DRIVER_VARIABLE
from repot.model.pulumi_internals import register_transformation
from repot.model.stages import (
    SERVICES_ONLY_KEYS,
    STAGES,
    is_read_by,
    split_stack_name,
    stack_name,
    upstream,
)
from repot.stacks.adoption import declare_saved_files, require_taken_over
from repot.stacks.context import Context
from repot.stacks.patches import apply_patches, patches_for
from repot.stacks.plain_pulumi import ProtectedResources, checked_target, require_first_deployment
from repot.stacks.secret_inputs import conceal, concealed, traced_secrets
from repot.stacks.stack import Stack
from repot.stacks.upstream import given_lock, is_deployed, is_driven, read_outputs

AddResources = Callable[[Stack], object]


def run(add: AddResources | None = None) -> None:
    """Declare the stage that the stack's name picks. `add` may then declare more in it."""

    async def main() -> dict[str, Any]:
        try:
            return await _declare(add)
        except RepotError as error:
            raise pulumi.RunError(str(error)) from None  # Pulumi prints these without a traceback.

    pulumi.run(main)


async def _declare(add: AddResources | None) -> dict[str, Any]:
    prefix, stage = split_stack_name(pulumi.get_stack())
    config_path, config = _read_config(stage)
    outputs = await _read_stacks(prefix, stage)
    last = Record.from_outputs(outputs[stage])
    record = _record(config_path, config, outputs)
    config = resolve(config, record)
    protected = ProtectedResources(last, refuses=not is_driven())
    # Components bring their own safeguards, but a provider is in none.
    for transformation in (*SAFEGUARDS, protected.note):
        register_transformation(transformation)
    conceal(traced_secrets(config))
    saved = {}
    if adoption := record.lock and record.lock.adoption:
        require_taken_over(config, adoption, last)
        saved = declare_saved_files(config_path, adoption, stage)
    upgrades = (record.lock or record).upgrades or Upgrades()
    context = Context(config, outputs, record.lock, saved, patches_for(config, stage), upgrades)
    if not is_driven():
        if stage == STAGES[0] and last is None:
            await require_first_deployment(prefix, record.lock)
        if context.capabilities.is_shared:
            target = checked_target(context.capabilities.kube_context, [record, *_records(outputs)])
            record = record.model_copy(update={"target": None if record.lock else target})
    with apply_patches(config, stage):
        component, exports = import_module(f"repot.stacks.{stage}").declare(context)
        declared = {name: value for name, value in vars(exports).items() if value is not None}
        if add:
            add(Stack(context, stage, component, {**outputs, stage: declared}))
    found = {
        "supplied": _supplied_keys(config, stage) or None,
        "protected": sorted(protected.labels),
    }
    return {
        **concealed(declared, traced_secrets(config)),
        RECORD_OUTPUT: record.model_copy(update=found).model_dump(exclude_none=True),
    }


async def _read_stacks(prefix: str, stage: str) -> dict[str, dict[str, Any]]:
    """Return the outputs of this stack's last run, and of each stack that it rests on."""
    # Alone, since every other step saves this stack, and a read fails while a folder's is saved.
    own = await read_outputs(prefix, stage)
    for each in upstream(stage) if not (own or is_driven()) else ():
        if not await is_deployed(stack_name(prefix, each)):
            raise _too_early(prefix, each)
    found = await asyncio.gather(*(read_outputs(prefix, each) for each in upstream(stage)))
    outputs = dict(zip(upstream(stage), found, strict=True))
    for each in upstream(stage):
        if RECORD_OUTPUT not in outputs[each]:
            raise _too_early(prefix, each)
    return {**outputs, stage: own}


def _too_early(prefix: str, stage: str) -> RepotError:
    return RepotError(f"Deploy the stack {stack_name(prefix, stage)} before this one.")


def _supplied_keys(config: Config, stage: str) -> list[str]:
    """Return the supplied secrets that can shape this stack, so that a plan sees one go."""
    keys = [it for it in config.supplied_keys if it != "security.keycloak.initial_root_password"]
    return [it for it in keys if stage == "services" or it.split(".")[0] not in SERVICES_ONLY_KEYS]


def _read_config(stage: str) -> tuple[Path, Config]:
    settings = pulumi.Config()
    path = os.environ.get(DRIVER_VARIABLE) or settings.get("config")
    if path is None:
        raise RepotError("Name the config first: pulumi config set config nebari-config.yaml")
    # Read in clear, to be validated. `conceal` marks them wherever they end up.
    secrets = dict(dotted_secrets(settings.get_object("secrets") or {}))
    config_path = Path(path).expanduser()
    try:
        config = load_config(config_path, secrets=secrets)
    except ConfigError:
        # A secret that only another stack uses need not be in this one's config.
        if stage == "services" or not config_path.is_file():
            raise
        config = load_config(config_path, secrets=secrets, unfilled_ok=True)
        if any(is_read_by(stage, key) for key in config.unfilled):
            raise
    if config.prevent_deploy and not pulumi.runtime.is_dry_run():
        raise RepotError(f"`prevent_deploy` is set in {config_path}.")
    return config_path, config


def _records(outputs: Mapping[str, Mapping[str, Any]]) -> list[Record]:
    return [record for each in outputs.values() if (record := Record.from_outputs(each))]


def _record(config_path: Path, config: Config, outputs: Mapping[str, Mapping[str, Any]]) -> Record:
    """Return this run's record, once it is sure that state describes this deployment."""
    recorded = _records(outputs)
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
