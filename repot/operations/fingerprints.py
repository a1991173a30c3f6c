"""Hashes that tell whether a config, or all that a stack depends on, is as it was."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from repot.config import Config
from repot.model.properties import Properties, reveal
from repot.model.stages import SERVICES_ONLY_KEYS, upstream


def config_digest(config: Config) -> str:
    return _slow_hash(config.revealed())


def stack_fingerprint(config: Config, stage: str, outputs: Mapping[str, Properties]) -> str:
    settings = {
        key: value
        for key, value in config.revealed().items()
        if stage == "services" or key not in SERVICES_ONLY_KEYS
    }
    earlier = {each: reveal(outputs[each]) for each in upstream(stage)}
    return f"repot {_slow_hash([settings, earlier, _code_digest()])}"


def _slow_hash(data: Any) -> str:
    """The result is shown and stored in clear, and a weak password may be in the data."""
    text = json.dumps(data, sort_keys=True).encode()
    return hashlib.scrypt(text, salt=b"repot", n=2**14, r=8, p=1, dklen=16).hex()


@cache
def _code_digest() -> str:
    package = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for folder in ("components", "config", "model", "stacks"):
        for path in sorted((package / folder).rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(str(path.relative_to(package)).encode() + path.read_bytes())
    sdks = {
        f"{each.name} {each.version}" for each in distributions() if each.name.startswith("pulumi")
    }
    digest.update(json.dumps(sorted(sdks)).encode())
    return digest.hexdigest()
