"""One step of a build, which `builds` runs as an unprivileged user.

Arguments: the step's name, and the descriptor of the file to answer into. Standard input has the
step's own arguments, pickled.
"""

import json
import os
import pickle
import shutil
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from conda_store_server._internal import action, utils
from conda_store_server._internal.action.add_conda_prefix_packages import list_conda_prefix_packages
from conda_store_server._internal.plugins.lock.conda_lock.conda_lock import CondaLock
from conda_store_server.plugins.plugin_context import PluginContext


def lock(spec: Any, platforms: list[str], command: str, flags: str) -> Any:
    store = SimpleNamespace(
        get_settings=lambda: SimpleNamespace(conda_command=command),
        config=SimpleNamespace(conda_flags=flags),
    )
    context = PluginContext(conda_store=store, stdout=sys.stdout)
    return CondaLock().lock_environment(context=context, spec=spec, platforms=platforms)


def install(lock: Any, prefix: Path) -> Any:
    cache = Path(os.environ["CONDA_PKGS_DIRS"])
    cache.mkdir(exist_ok=True)
    action.action_fetch_and_extract_conda_packages(lock, cache, stdout=sys.stdout)
    action.action_install_lockfile(lock, prefix, stdout=sys.stdout)
    return list_conda_prefix_packages(prefix)


def set_modes(prefix: Path, modes: str) -> None:
    utils.chmod(prefix, modes)


def export(**arguments: Any) -> Any:
    return action.action_generate_conda_export(**arguments, stdout=sys.stdout).result


def pack(prefix: Path) -> Path:
    archive = Path.cwd() / "environment.tar.gz"
    action.action_generate_conda_pack(prefix, archive, stdout=sys.stdout)
    return archive


def make_installer(**arguments: Any) -> Path:
    generate = action.action_generate_constructor_installer
    made = generate(**arguments, installer_dir=Path.cwd(), stdout=sys.stdout).result
    return Path(made or os.devnull)  # It makes none where `constructor` is not installed.


def main(step: str, descriptor: str) -> None:
    with tempfile.TemporaryDirectory() as folder, os.fdopen(int(descriptor), "wb") as answer:
        os.chdir(folder)
        result = globals()[step](**pickle.load(sys.stdin.buffer))
        if isinstance(result, Path):
            with result.open("rb") as made:
                shutil.copyfileobj(made, answer)
        else:
            answer.write(json.dumps(result, cls=utils.CustomJSONEncoder).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
