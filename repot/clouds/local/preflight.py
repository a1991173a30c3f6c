"""Checks that this machine can run the platform in kind."""

import sys
from collections.abc import Iterator
from pathlib import Path

from repot.clouds.local import kind
from repot.clouds.preflight import Preflight
from repot.config.findings import Finding
from repot.model.amounts import GIGABYTE

SETTINGS = Path("/proc/sys")
_PATH = ("provider",)
_LEAST_CORES, _LEAST_GIGABYTES = 4, 15  # A machine of 16 GB reports a little less.
_LEAST_INOTIFY = {"max_user_watches": 524288, "max_user_instances": 512}
# Above this, the NFS server's rpc.statd runs out of memory as it starts.
_MOST_OPEN_FILES = 2**24


class HostPreflight(Preflight):
    """The checks of Docker's host."""

    def setting_findings(self) -> Iterator[Finding]:
        for name, least in _LEAST_INOTIFY.items():
            if (_setting(f"fs/inotify/{name}") or least) < least:
                message = (
                    'is local, where pods may crash with "too many open files"; run '
                    f"`sudo sysctl fs.inotify.{name}={least}`"
                )
                yield Finding(_PATH, message, warning=True)
        if (_setting("fs/nr_open") or 0) > _MOST_OPEN_FILES:
            message = (
                "is local, where the NFS server may hang under so high a limit of open files; run "
                "`sudo sysctl fs.nr_open=1048576`"
            )
            yield Finding(_PATH, message, warning=True)
        architecture, cores, memory = kind.engine_resources()
        if architecture not in ("x86_64", "amd64"):
            yield _emulation(architecture)
        if cores < _LEAST_CORES or memory < _LEAST_GIGABYTES * GIGABYTE:
            message = (
                f"is local, and Docker has {cores} cores and {memory / GIGABYTE:.0f} GB, so pods "
                f"may not be placed; give it {_LEAST_CORES} cores and {_LEAST_GIGABYTES + 1} GB"
            )
            yield Finding(_PATH, message, warning=True)


def _emulation(architecture: str) -> Finding:
    problem = f"is local, and Docker runs on {architecture}, but some images are only for amd64"
    emulators = (SETTINGS / "fs/binfmt_misc").glob("*")
    if sys.platform != "linux" or any(it.name.endswith(("x86_64", "rosetta")) for it in emulators):
        return Finding(_PATH, f"{problem}; they are emulated, slowly, and may fail", warning=True)
    return Finding(_PATH, f"{problem}; install emulation, such as the package qemu-user-static")


def _setting(name: str) -> int | None:
    """Return a setting of the kernel, or None where Docker has a kernel of its own."""
    path = SETTINGS / name
    return int(path.read_text()) if path.exists() else None
