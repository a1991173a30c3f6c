"""What the server and the worker have in common: one image, one program, one file of settings."""

from dataclasses import dataclass
from typing import Any

import pulumi

from repot.components.kit import Files, Mount, packaged_text
from repot.model.releases import NEWEST_RELEASE, SoftwareRelease
from repot.model.upgrades import CONDA_STORE

CONFIG_MOUNT = Mount("config", "/etc/conda-store")
SETTINGS_MOUNT = Mount("secret", "/var/lib/conda-store/")
STORE_PATH = "/home/conda"
FILES_PATH = "/srv/conda-store-files"  # Where both pods mount the folder with the builds' files.

_ENTRY_FILE = "conda_store_config.py"
_MODULES = (
    "authentication.py",
    "build_step.py",
    "builds.py",
    "directory.py",
    "grants.py",
    "traits.py",
)


def packaged_code(release: SoftwareRelease = NEWEST_RELEASE) -> dict[str, str]:
    """Return the text of each file that the pods mount, by its name."""
    sources = {name: name for name in (_ENTRY_FILE, *_MODULES)}
    if release.is_current(CONDA_STORE):
        sources["storage.py"] = "storage.py"
    else:
        sources[_ENTRY_FILE] = "older_config.py"
    return {name: packaged_text(__package__, f"pod/{file}") for name, file in sources.items()}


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
