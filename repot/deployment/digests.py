"""Hashes of a config, and of the code that declares it."""

import hashlib
import json
import os
import sys
from functools import cache, lru_cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from repot.config import Config
from repot.config.plugin_registry import Plugin
from repot.engine.stack_files import own_project, read_yaml, stack_files


def config_digest(path: Path, config: Config) -> str:
    """Return a hash of all that the operator has written: the config, and any own project."""
    return slow_hash([config.revealed(), ordered_keys(config), project_digest(path)])


def project_digest(config_path: Path) -> str:
    """Return a hash of the program and the stack settings in a config's own project.

    It leaves out what Pulumi writes there by itself, and what an editor or a virtualenv does.
    """
    folder = own_project(config_path)
    if folder is None:
        return ""
    stacks, parts = stack_files(folder), []
    for place, folders, names in os.walk(folder):
        folders[:] = sorted(it for it in folders if _is_source(Path(place, it)))
        for file in (Path(place, name) for name in sorted(names)):
            if file in stacks.values():
                if settings := read_yaml(file).get("config"):
                    parts.append([file.name, settings])
            elif _is_source(file) and file.is_file():
                digest = hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
                parts.append([file.relative_to(folder).as_posix(), digest])
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()


def _is_source(path: Path) -> bool:
    is_hidden = path.name.startswith(".") or path.name.endswith("~")
    return not (is_hidden or path.name == "__pycache__" or (path / "pyvenv.cfg").exists())


def ordered_keys(config: Config) -> list[list[str]]:
    """Return the keys whose order has a meaning. A hash ignores the order of all others."""
    order = [list(config.profiles.dask_worker)]
    for profile in config.profiles.jupyterlab:
        order += [[name, *option.choices] for name, option in profile.profile_options.items()]
    return order


def code_digests(config: Config) -> list[str]:
    return [program_digest(), *map(_plugin_digest, config.plugins.values())]


def slow_hash(data: Any) -> str:
    """Return a hash that is slow to compute.

    It is shown and stored in clear, and a weak password may be in the data.
    """
    return _stretched(json.dumps(data, sort_keys=True).encode())


@lru_cache(maxsize=16)
def _stretched(text: bytes) -> str:
    return hashlib.scrypt(text, salt=b"repot", n=2**14, r=8, p=1, dklen=16).hex()


@cache
def program_digest() -> str:
    package = Path(str(files("repot")))
    folders = (package / each for each in ("components", "config", "model", "stacks"))
    digest = hashlib.sha256(b"".join(map(_contents, folders)))
    # By their folders' names, since reading every package's metadata takes far longer.
    sdks = {each.name for folder in sys.path for each in Path(folder).glob("pulumi*.dist-info")}
    digest.update(json.dumps(sorted(sdks)).encode())
    return digest.hexdigest()


def _plugin_digest(plugin: Plugin) -> str:
    """Return a hash of a plugin's files, since an editable install keeps its version."""
    found = find_spec(plugin.program.partition(".")[0])
    places = (found.submodule_search_locations or [str(found.origin)]) if found else []
    return hashlib.sha256(b"".join(_contents(Path(each)) for each in places)).hexdigest()


def _contents(place: Path) -> bytes:
    return b"".join(
        str(path.relative_to(place.parent)).encode() + path.read_bytes()
        for path in sorted((place, *place.rglob("*")))
        if path.is_file() and "__pycache__" not in path.parts
    )
