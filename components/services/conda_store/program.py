"""What the server and the worker have in common: one image, one program, one file of settings."""

from dataclasses import dataclass
from typing import Any

import pulumi

from repot.components.kit import Files, Mount, packaged_text

CONFIG_MOUNT = Mount("config", "/etc/conda-store")
SETTINGS_MOUNT = Mount("secret", "/var/lib/conda-store/")
STORE_PATH = "/home/conda"

_ENTRY_FILE = "conda_store_config.py"
_MODULES = ("authentication.py", "directory.py", "grants.py", "traits.py")


def packaged_code() -> dict[str, str]:
    return {name: packaged_text(__package__, f"pod/{name}") for name in (_ENTRY_FILE, *_MODULES)}


def command_line(executable: str) -> list[str]:
    return [executable, "--config", f"{CONFIG_MOUNT.path}/{_ENTRY_FILE}"]


@dataclass(frozen=True, kw_only=True)
class Program:
    code: Files
    settings: Files

    @property
    def volumes(self) -> list[dict[str, Any]]:
        return [self.code.volume(CONFIG_MOUNT.volume), self.settings.volume(SETTINGS_MOUNT.volume)]

    @property
    def checksums(self) -> dict[str, pulumi.Input[str]]:
        return {"config-map": self.code.checksum, "secret": self.settings.checksum}
