"""The one way in which a stack reads outputs: those of earlier stacks, and its own last ones."""

import asyncio
import json
import os
from pathlib import Path
from typing import Any

import pulumi

from repot.config.lock import RECORD_OUTPUT, Lock, read_lock
from repot.config.saved import files_folder
from repot.errors import RepotError
from repot.model.outputs import DRIVER_VARIABLE, PLANNED_VARIABLE
from repot.model.properties import UNKNOWN, is_secret
from repot.model.pulumi_internals import READ_STACK
from repot.model.stages import stack_name


async def read_outputs(deployment: str, stage: str) -> dict[str, Any]:
    """Return a stage's outputs, empty if it has none. Secret and unknown ones are Outputs."""
    planned = _planned()
    if planned is None:
        return await _stored(stack_name(deployment, stage))
    return {name: _as_input(value) for name, value in planned["outputs"].get(stage, {}).items()}


def given_lock(config_path: Path) -> Lock | None:
    """Return the lock file.

    A plan writes nothing, and so passes in the one that a deploy would write.
    """
    planned = _planned()
    if planned is None:
        return read_lock(config_path)
    return Lock.model_validate(planned["lock"]) if planned["lock"] else None


def given_files(config_path: Path) -> Path:
    """Return the folder of saved files. An import has them elsewhere until it is sure."""
    elsewhere = (_planned() or {}).get("files")
    return Path(elsewhere) if elsewhere else files_folder(config_path)


def is_planning() -> bool:
    """Return whether this is the driver's own preview or replay, which cannot lead to an update."""
    return _planned() is not None


def is_driven() -> bool:
    """Return whether the driver runs the program, and so has made its own checks."""
    return is_planning() or DRIVER_VARIABLE in os.environ


def _planned() -> dict[str, Any] | None:
    text = os.environ.get(PLANNED_VARIABLE)
    if text is not None and not pulumi.runtime.is_dry_run():
        raise RepotError(f"{PLANNED_VARIABLE} is only for previews. Unset it.")
    return None if text is None else dict(json.loads(text))


async def is_deployed(stack: str) -> bool:
    """Return whether a stack of this project exists and has run.

    A stack reference to one that does not exist would end the program before it could say why.
    """
    try:
        found: Any = await pulumi.runtime.invoke_async(READ_STACK, {"name": _qualified(stack)})
    except Exception as error:  # The SDK raises no narrower kind.
        if "unknown stack" in str(error):
            return False
        raise
    return RECORD_OUTPUT in (found.get("outputs") or {})


def _qualified(stack: str) -> str:
    return f"{pulumi.get_organization()}/{pulumi.get_project()}/{stack}"


async def _stored(stack: str) -> dict[str, Any]:
    reference = pulumi.StackReference(stack.rpartition(".")[2], _qualified(stack))
    outputs: dict[str, Any] = dict(await reference.outputs.future() or {})
    for key in await reference.secret_output_names.future() or ():
        # Pulumi only logs a secret that it cannot decrypt, and gives an empty object.
        if outputs.get(key) in (None, {}):
            raise RepotError(
                f"The secret outputs of {stack} cannot be decrypted. "
                "Every stack of a deployment needs the same passphrase or key."
            )
        outputs[key] = pulumi.Output.secret(outputs[key])
    return outputs


def _as_input(value: Any) -> Any:
    if is_secret(value):
        return pulumi.Output.secret(_as_input(value["value"]))
    if isinstance(value, dict):
        return {key: _as_input(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_input(item) for item in value]
    if value == UNKNOWN:
        return pulumi.Output(set(), asyncio.sleep(0, None), asyncio.sleep(0, False))
    return value
