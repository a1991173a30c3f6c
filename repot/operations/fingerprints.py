"""Hashes that tell whether a config, or all that a stack depends on, is as it was."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from repot.config import Config
from repot.config.installed import Plugin
from repot.config.saved import files_folder, read_saved
from repot.model.properties import Properties, reveal
from repot.model.stages import SERVICES_ONLY_KEYS, upstream
from repot.operations.deployment import Deployment
from repot.operations.notes import note_config


def config_digest(config: Config) -> str:
    return _slow_hash(config.revealed())


def remember_applied(deployment: Deployment, stage: str) -> None:
    """Notes that the stack is now in line with the config, whether or not that took an update."""
    backend = deployment.backend
    note_config(deployment, stage)
    if backend.store is not None:
        outputs = {each: state.outputs for each, state in backend.states.items()}
        backend.store.write(
            f"{backend.name(stage)}.applied", _fingerprint(deployment, stage, outputs)
        )


def is_as_last_applied(
    deployment: Deployment, stage: str, outputs: Mapping[str, Properties]
) -> bool:
    backend = deployment.backend
    if backend.store is None or not backend.states[stage].outputs:
        return False
    return backend.store.read(f"{backend.name(stage)}.applied") == _fingerprint(
        deployment, stage, outputs
    )


def _fingerprint(deployment: Deployment, stage: str, outputs: Mapping[str, Properties]) -> bytes:
    settings = {
        key: value
        for key, value in deployment.config.revealed().items()
        if stage == "services" or key not in SERVICES_ONLY_KEYS
    }
    if "patches" in settings:
        settings["patches"] = settings["patches"].get(stage)
    earlier = {each: reveal(outputs[each]) for each in upstream(stage)}
    # Any other write to the stack, by plain `pulumi` or by a failed run, changes the time.
    written_at = deployment.backend.states[stage].written_at
    names = deployment.lock.adoption.files if deployment.lock.adoption else []
    saved = read_saved(files_folder(deployment.path), names, stage)
    code = [_code_digest(), *map(_plugin_digest, deployment.config.plugins.values())]
    return _slow_hash([settings, saved, earlier, code, written_at]).encode()


def _slow_hash(data: Any) -> str:
    """The result is shown and stored in clear, and a weak password may be in the data."""
    text = json.dumps(data, sort_keys=True).encode()
    return hashlib.scrypt(text, salt=b"repot", n=2**14, r=8, p=1, dklen=16).hex()


@cache
def _code_digest() -> str:
    package = Path(__file__).parents[1]
    folders = (package / each for each in ("components", "config", "model", "stacks"))
    digest = hashlib.sha256(b"".join(map(_contents, folders)))
    sdks = {
        f"{each.name} {each.version}" for each in distributions() if each.name.startswith("pulumi")
    }
    digest.update(json.dumps(sorted(sdks)).encode())
    return digest.hexdigest()


def _plugin_digest(plugin: Plugin) -> str:
    """Of its files, since an editable install keeps its version."""
    found = find_spec(plugin.program.partition(".")[0])
    places = (found.submodule_search_locations or [str(found.origin)]) if found else []
    return hashlib.sha256(b"".join(_contents(Path(each)) for each in places)).hexdigest()


def _contents(place: Path) -> bytes:
    return b"".join(
        str(path.relative_to(place.parent)).encode() + path.read_bytes()
        for path in sorted((place, *place.rglob("*")))
        if path.is_file() and "__pycache__" not in path.parts
    )
