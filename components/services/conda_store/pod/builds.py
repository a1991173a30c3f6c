"""Runs the steps of a build as a user who can reach neither the worker's secrets nor other builds.

Solving and installing run code from packages that any user can choose. The worker is root, and
holds the passwords of its stores. So each namespace has a user ID of its own, under which
`build_step` does that work, and the worker itself only records and uploads the results.
"""

import fcntl
import json
import os
import pickle
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

from conda_store_server import api
from conda_store_server._internal import action, conda_utils
from conda_store_server._internal.plugins.lock.conda_lock.conda_lock import CondaLock

# The pod's firewall closes NFS to these.
USER_IDS = range(20000, 60000)

_HOMES = Path(tempfile.gettempdir(), "builders")
_KEPT_HOMES = 4  # Each has a package cache, and all are on the node's own disk.
_PACKAGES: dict[Path, Any] = {}  # By prefix, from the install until they are recorded.


def confine() -> None:
    """Put these functions in place of conda-store's own, for which it has no setting."""
    CondaLock.lock_environment = _lock
    action.action_fetch_and_extract_conda_packages = lambda **_: None  # `_install` does it.
    action.action_install_lockfile = _install
    action.action_set_conda_prefix_permissions = _hand_over
    action.action_add_conda_prefix_packages = _record_packages
    action.action_generate_conda_export = _export
    action.action_generate_conda_pack = _pack
    action.action_generate_constructor_installer = _make_installer


def close_builds(store: Path) -> None:
    """Close each finished build to other namespaces' builds. Older ones are open to all."""
    for metadata in store.glob("*/*/conda-meta"):
        with suppress(FileNotFoundError):
            _close(metadata.parent)


def _lock(_plugin: Any, context: Any, spec: Any, platforms: list[str]) -> Any:
    store = context.conda_store
    settings = {"command": store.get_settings().conda_command, "flags": store.config.conda_flags}
    return _result(context.stdout, "lock", spec=spec, platforms=platforms, **settings)


def _install(conda_lock_spec: Any, conda_prefix: Path, stdout: Any) -> None:
    conda_prefix.mkdir(mode=0o700, exist_ok=True)
    os.chown(conda_prefix, _user_id(stdout), _user_id(stdout))
    _PACKAGES[conda_prefix] = _result(stdout, "install", lock=conda_lock_spec, prefix=conda_prefix)


def _hand_over(conda_prefix: Path, permissions: Any, uid: Any, gid: Any, stdout: Any) -> None:
    if not conda_utils.is_conda_prefix(conda_prefix):
        raise ValueError(f"{conda_prefix} is not a conda environment.")
    if permissions is not None:  # Not as root, since `chmod` can be tricked into following a link.
        _result(stdout, "set_modes", prefix=conda_prefix, modes=permissions)
    if uid is not None and gid is not None:
        subprocess.run(["chown", "-hR", f"{int(uid)}:{int(gid)}", conda_prefix], check=True)
    # Users own the folder, and its group lets the later steps of this namespace read it.
    os.chown(conda_prefix, -1, _user_id(stdout))
    _close(conda_prefix)


def _record_packages(db: Any, conda_prefix: Path, build_id: int, stdout: Any) -> None:
    build = api.get_build(db, build_id=build_id)
    for package in _PACKAGES.pop(conda_prefix):
        if known := api.create_or_ignore_conda_package(db, package):  # None for one from PyPI.
            build.package_builds.append(known)
            db.commit()


def _export(stdout: Any, **arguments: Any) -> Any:
    return SimpleNamespace(result=_result(stdout, "export", **arguments))


def _pack(conda_prefix: Path, output_filename: Path, stdout: Any) -> None:
    with output_filename.open("wb") as archive:
        _run(stdout, archive, "pack", {"prefix": conda_prefix})


def _make_installer(installer_dir: Path, stdout: Any, **arguments: Any) -> Any:
    path = installer_dir / "installer.sh"
    with path.open("wb") as installer:
        _run(stdout, installer, "make_installer", arguments)
    return SimpleNamespace(result=path if path.stat().st_size else None)


def _result(log: Any, step: str, **arguments: Any) -> Any:
    with tempfile.TemporaryFile() as answer:
        _run(log, answer, step, arguments)
        answer.seek(0)
        return json.load(answer)


def _run(log: Any, answer: IO[bytes], step: str, arguments: dict[str, Any]) -> None:
    """Run one step. It answers into an open file, so the worker opens no path that it names."""
    user = _user_id(log)
    with _home(user) as home, tempfile.TemporaryFile() as request:
        pickle.dump(arguments, request)
        request.seek(0)
        script = Path(__file__).with_name("build_step.py")
        folders = dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME"), str(home))
        with subprocess.Popen(
            [sys.executable, "-I", "-u", script, step, str(answer.fileno())],
            stdin=request,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            pass_fds=[answer.fileno()],
            cwd=home,
            env={**os.environ, **folders, "CONDA_PKGS_DIRS": str(home / "pkgs")},
            user=user,
            group=user,
            extra_groups=[],
        ) as process:
            for line in process.stdout or ():
                log.write(line)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, step)


def _user_id(log: Any) -> int:
    """Only its log tells a step which build it belongs to. A bare solve belongs to none."""
    return USER_IDS[log.build.environment.namespace.id if hasattr(log, "build") else 0]


@contextmanager
def _home(user: int) -> Iterator[Path]:
    """Hold the user's home directory, and delete the idle ones beyond the latest few."""
    _HOMES.mkdir(mode=0o755, exist_ok=True)
    home = _HOMES / str(user)
    with home.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        home.mkdir(mode=0o700, exist_ok=True)
        os.chown(home, user, user)
        for older in sorted(_HOMES.glob("*.lock"), key=os.path.getmtime)[:-_KEPT_HOMES]:
            with older.open() as other, suppress(BlockingIOError):
                fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(older.with_suffix(""), ignore_errors=True)
        yield home


def _close(prefix: Path) -> None:
    prefix.chmod(stat.S_IMODE(prefix.stat().st_mode) & ~stat.S_IRWXO)
