"""Pulumi's own releases: one that is already installed, or a download with a bounded wait."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tools.toolchain.cache import ToolError, root, say
from tools.toolchain.programs import run

OLDEST_CLI = (3, 258)
DOWNLOAD_SECONDS = 300
INSTALLER = (
    "import sys; from pulumi.automation import PulumiCommand; "
    "PulumiCommand.install(root=sys.argv[1])"
)


class OutOfReach(Exception):
    """An official download failed, or took too long."""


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
    _download([sys.executable, "-c", INSTALLER, str(directory)], {}, directory / "bin/pulumi")


def download_plugin(
    cli: Path, environment: Mapping[str, str], name: str, version: str, directory: Path
) -> None:
    say(f"Downloading Pulumi's {name} plugin {version} (a minute or so).")
    command = [str(cli), "plugin", "install", "resource", name, version, "--exact"]
    try:
        _download(command, environment, directory / f"pulumi-resource-{name}")
    finally:
        # Pulumi ignores a plugin with this mark beside it, even one that we then build.
        Path(f"{directory}.partial").unlink(missing_ok=True)


def _download(command: list[str], environment: Mapping[str, str], result: Path) -> None:
    with subprocess.Popen(
        command,
        env={**os.environ, **environment},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,  # The installer's own children must end with it.
    ) as process:
        try:
            output, _ = process.communicate(timeout=DOWNLOAD_SECONDS)
        except subprocess.TimeoutExpired:
            raise OutOfReach(f"no answer in {DOWNLOAD_SECONDS} seconds") from None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode or not result.exists():
        raise OutOfReach(output.strip().rpartition("\n")[2] or "nothing was installed")
