"""What the server and the worker have in common: one image, one program, one file of settings."""

from dataclasses import dataclass
from typing import Any

import pulumi

from repot.components.kit import Files, Mount, packaged_text

CONFIG_MOUNT = Mount("config", "/etc/conda-store")
SETTINGS_MOUNT = Mount("secret", "/var/lib/conda-store/")
STORE_PATH = "/home/conda"

_ENTRY_FILE = "conda_store_config.py"
_MODULES = (
    "authentication.py",
    "build_step.py",
    "builds.py",
    "directory.py",
    "grants.py",
    "traits.py",
)


def packaged_code() -> dict[str, str]:
    return {name: packaged_text(__package__, f"pod/{name}") for name in (_ENTRY_FILE, *_MODULES)}


def command_line(executable: str) -> list[str]:
    return [executable, "--config", f"{CONFIG_MOUNT.path}/{_ENTRY_FILE}"]


@dataclass(frozen=True, kw_only=True)
class Program:
    """The code and the settings that conda-store's server and worker both mount."""

    code: Files
    settings: Files
    only_root_reads: bool = False  # Whether the settings are closed to the pod's other users.

    @property
    def volumes(self) -> list[dict[str, Any]]:
        mode = {"defaultMode": 0o400} if self.only_root_reads else {}
        settings = self.settings.volume(SETTINGS_MOUNT.volume, **mode)
        return [self.code.volume(CONFIG_MOUNT.volume), settings]

    @property
    def checksums(self) -> dict[str, pulumi.Input[str]]:
        return {"config-map": self.code.checksum, "secret": self.settings.checksum}
