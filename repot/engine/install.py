"""Finds the Pulumi CLI, or has the SDK's own installer fetch it."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from pulumi import automation as auto
from semver import VersionInfo

from repot.engine.cli_process import Command
from repot.engine.events import Event, OnEvent
from repot.errors import RepotError

# Earlier ones ignore options that keep data safe, or fail on S3-compatible stores.
OLDEST_CLI = VersionInfo(3, 258, 0)
DOWNLOAD_SECONDS = 300
NO_DOWNLOAD_VARIABLE = "REPOT_NO_DOWNLOAD"
# In a process of its own, since the SDK's download has no time limit.
INSTALLER = (
    "import sys; from pulumi.automation import PulumiCommand; "
    "PulumiCommand.install(root=sys.argv[1])"
)
_BY_HAND = "Install it by hand: https://www.pulumi.com/docs/install/"


class OutOfReach(Exception):
    """A download failed, or took too long."""


@cache
def pulumi_command() -> Command:
    """Return the CLI on PATH, or else the one that `ensure_cli` fetched."""
    causes = []
    for root in (None, str(_own_root())):
        try:
            return Command(root, OLDEST_CLI)
        except (OSError, subprocess.CalledProcessError, auto.InvalidVersionError) as error:
            causes.append(error)
    raise RepotError(
        f"repot needs the Pulumi CLI, {OLDEST_CLI} or later, on PATH ({causes[0]}). {_BY_HAND}"
    )


def ensure_cli(emit: OnEvent) -> None:
    if os.environ.get(NO_DOWNLOAD_VARIABLE):
        return
    with suppress(RepotError):
        pulumi_command()
        return
    root = _own_root()
    emit(Event("notice", None, f"Installing the Pulumi CLI in {root} (a minute or so)."))
    try:
        download([sys.executable, "-c", INSTALLER, str(root)], {}, root / "bin/pulumi")
    except OutOfReach as reason:
        raise RepotError(
            f"repot needs the Pulumi CLI, {OLDEST_CLI} or later, and could not download it "
            f"({reason}). {_BY_HAND}"
        ) from None


def search_path() -> dict[str, str]:
    """Return what a shell needs to find the same CLI."""
    folder = Path(pulumi_command().command).parent
    return {"PATH": os.pathsep.join([str(folder), *os.get_exec_path()])} if folder.name else {}


def download(command: Sequence[str], environment: Mapping[str, str], result: Path) -> None:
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


def _own_root() -> Path:
    """Return the folder in which the SDK itself would install the CLI."""
    return Path.home() / ".pulumi" / "versions" / version("pulumi")
