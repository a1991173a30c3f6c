"""A deployment's own Pulumi project, which is committed beside its config, and its stack files."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from repot.errors import RepotError
from repot.model.stages import PROJECT, STAGES

# The fields of a stack's file that say how its secrets are encrypted.
KEY_FIELDS = ("encryptionsalt", "secretsprovider", "encryptedkey")

_MAIN = '''\
"""This deployment's Pulumi program. Both `pulumi up` and `repot deploy` run it."""

from repot.stacks import Stack, run


def add(stack: Stack) -> None:
    """Declare resources of your own here, with `opts=stack.opts`. It runs once for each stack."""


run(add)
'''


def own_folder(config_path: Path) -> Path:
    """Return where a config's own project is, or would be."""
    return config_path.with_suffix(".pulumi")


def generated_folder(config_path: Path) -> Path:
    """Return where the driver generates a project for a config that has none."""
    return config_path.parent / ".repot" / config_path.stem


def own_project(config_path: Path) -> Path | None:
    """Return the folder of a config's own project, if it has one."""
    folder = own_folder(config_path)
    if not folder.is_dir():
        return None
    if read_yaml(folder / "Pulumi.yaml").get("name") != PROJECT:
        raise RepotError(
            f"{folder / 'Pulumi.yaml'} must have `name: {PROJECT}`, as every URN does."
        )
    if not (folder / "__main__.py").is_file():
        raise RepotError(f"{folder} has no __main__.py. Restore it from version control.")
    return folder


def project_state_url(config_path: Path) -> str | None:
    """Return the backend that a config's own project names, relative to the config's folder."""
    folder = own_project(config_path)
    backend = read_yaml(folder / "Pulumi.yaml").get("backend") if folder else None
    url = str(backend.get("url") or "") if isinstance(backend, Mapping) else ""
    if folder and _is_relative(url):
        return f"file://{os.path.normpath(Path(folder.name, url.removeprefix('file://')))}"
    return url or None


def write_own_project(config_path: Path, state_url: str) -> bool:
    """Write a config's own project unless it has one, and return whether it is new.

    It has no path of this machine. The stack files of the generated project move into it.
    """
    if own_project(config_path):
        return False
    folder = own_folder(config_path)
    if _is_relative(state_url):
        state_url = f"file://../{state_url.removeprefix('file://')}"
    settings = {
        "name": PROJECT,
        "description": "The end of a stack's name picks its stage.",
        "runtime": "python",
        "backend": {"url": state_url},
        "options": {"refresh": "always"},
        "config": {"config": {"value": f"../{config_path.name}"}},
    }
    folder.mkdir()
    (folder / "__main__.py").write_text(_MAIN)
    (folder / ".gitignore").write_text("__pycache__/\n")
    YAML().dump(settings, folder / "Pulumi.yaml")
    for file in stack_files(generated_folder(config_path)).values():
        file.rename(folder / file.name)
    return True


def stack_file(folder: Path, stack: str) -> Path:
    return folder / f"Pulumi.{stack}.yaml"


def stack_files(folder: Path) -> dict[str, Path]:
    """Return a project's stack files, by the stacks' names."""
    found = (file for stage in STAGES for file in sorted(folder.glob(f"Pulumi.*.{stage}.yaml")))
    return {file.stem.removeprefix("Pulumi."): file for file in found}


def read_yaml(file: Path) -> dict[str, Any]:
    """Return the settings in one of Pulumi's files, which are empty if there is no such file."""
    try:
        settings = YAML().load(file) if file.exists() else None
    except YAMLError as error:  # Its own text may quote the file.
        mark = getattr(error, "problem_mark", None)
        line = f" at line {mark.line + 1}" if mark else ""
        raise RepotError(f"{file} is not valid YAML{line}. Repair it, or restore it.") from None
    settings = settings or {}
    if not isinstance(settings, dict) or not isinstance(settings.get("config"), dict | None):
        raise RepotError(f"{file} and its `config` must hold keys. Repair it, or restore it.")
    return settings


def has_secrets(settings: Mapping[str, Any]) -> bool:
    return '"secure":' in json.dumps(settings.get("config"), default=str)


def set_key(file: Path, key: Mapping[str, str]) -> None:
    """Name the key in a stack's file. With none, Pulumi takes the one that the state names.

    A file with secrets of its own keeps the key that they were encrypted with.
    """
    settings = read_yaml(file)
    if has_secrets(settings) or key_in(settings) == key:
        return
    for field in KEY_FIELDS:
        settings.pop(field, None)
    settings.update(key)
    if settings:
        YAML().dump(settings, file)
    else:
        file.unlink()


def key_in(settings: Mapping[str, Any]) -> dict[str, str]:
    return {field: settings[field] for field in KEY_FIELDS if field in settings}


def _is_relative(url: str) -> bool:
    return url.startswith("file://") and not url.startswith(("file:///", "file://~"))
