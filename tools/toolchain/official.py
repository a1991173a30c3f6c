"""Pulumi's own releases: one that is already installed, or a download with a bounded wait."""

import os
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from repot.engine import install
from repot.engine.install import INSTALLER, download
from tools.toolchain.cache import ToolError, root, say
from tools.toolchain.programs import run

OLDEST_CLI = (install.OLDEST_CLI.major, install.OLDEST_CLI.minor)


def installed_cli() -> Path | None:
    """The caller's own Pulumi, if it is new enough."""
    folders = [folder for folder in os.get_exec_path() if not Path(folder).is_relative_to(root())]
    found = shutil.which("pulumi", path=os.pathsep.join(folders))
    if found is None:
        return None
    try:
        version = run(found, "version", environment={"PULUMI_SKIP_UPDATE_CHECK": "true"})
    except ToolError:
        return None
    return Path(found) if tuple(map(int, re.findall(r"\d+", version)[:2])) >= OLDEST_CLI else None


def download_cli(directory: Path) -> None:
    say("Downloading the Pulumi CLI (a minute or so).")
    download([sys.executable, "-c", INSTALLER, str(directory)], {}, directory / "bin/pulumi")


def download_plugin(
    cli: Path, environment: Mapping[str, str], name: str, version: str, directory: Path
) -> None:
    say(f"Downloading Pulumi's {name} plugin {version} (a minute or so).")
    command = [str(cli), "plugin", "install", "resource", name, version, "--exact"]
    try:
        download(command, environment, directory / f"pulumi-resource-{name}")
    finally:
        # Pulumi ignores a plugin with this mark beside it, even one that we then build.
        Path(f"{directory}.partial").unlink(missing_ok=True)
