"""Find the programs that an install needs, and take packages from conda-forge."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from tools.toolchain.cache import Part, ToolError, root, say

INSTALL_COMMANDS = {
    "micromamba": '"${SHELL}" <(curl -L micro.mamba.pm/install.sh)',
    "busybox": "sudo apt-get install busybox",
    "iptables-nft": "sudo apt-get install iptables",
    "certutil": "sudo apt-get install libnss3-tools",
    "chromium": "sudo apt-get install chromium",
    "ip": "sudo apt-get install iproute2",
    "mount": "sudo apt-get install mount",
    **dict.fromkeys(("unshare", "nsenter", "setpriv"), "sudo apt-get install util-linux"),
}


def require(name: str) -> str:
    """The path of a program that we cannot install ourselves."""
    # Debian leaves `ip` off an ordinary user's PATH.
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")
    if found is None:
        raise ToolError(f"{name} is missing. Install it with: {INSTALL_COMMANDS[name]}")
    return found


def run(
    *command: str | Path, cwd: Path | None = None, environment: Mapping[str, str] | None = None
) -> str:
    """Run a program quietly and return its output. A failure quotes the end of what it said."""
    result = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **(environment or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if result.returncode:
        said = (result.stdout + result.stderr)[-3000:]
        raise ToolError(f"{shlex.join(map(str, command))} failed:\n{said}")
    return result.stdout.strip()


def conda(name: str, *packages: str, dependencies: bool = True) -> Path:
    """The prefix of an environment that holds these packages."""

    def install(prefix: Path) -> None:
        micromamba = require("micromamba")
        say(f"Installing {', '.join(packages)} from conda-forge (a minute or so).")
        options = ["--yes", "--override-channels", "--channel=conda-forge"]
        options += [f"--root-prefix={root() / 'micromamba'}", f"--prefix={prefix}"]
        run(micromamba, "create", *options, *([] if dependencies else ["--no-deps"]), *packages)

    return Part(f"conda/{name}").ensure([packages, dependencies], install)
