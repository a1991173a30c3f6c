"""Deploy onto a sandbox that runs the platform's servers, and let a browser in."""

import argparse
import secrets
import subprocess
import sys
import threading

from tools.platform.inside import USER
from tools.sandbox import command_line, sandbox
from tools.sandbox.relays import Relays
from tools.sandbox.runtime.processes import DIRECTORY, GATEWAY_SOCKET
from tools.sandbox.settings import DEFAULT_DOMAIN, PLATFORM_RELEASE
from tools.toolchain.cache import ToolError

INSTRUCTIONS = """
The platform is up. Open it with:

    chromium --user-data-dir="$(mktemp -d)" --proxy-server=127.0.0.1:{port} \\
        --ignore-certificate-errors https://{domain}

Sign in as {user}, with the password {password}. That proxy leads nowhere but into the sandbox.
Your server is a process on this machine. Ctrl-C ends the sandbox, with all that is in it."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.platform", description=__doc__)
    parser.add_argument("--port", type=int, default=8443, help="of the browser's proxy")
    port, password = parser.parse_args().port, secrets.token_hex(6)
    with sandbox(release=PLATFORM_RELEASE, platform=True) as box:
        try:
            Relays().open(("127.0.0.1", port), lambda: box.scratch / DIRECTORY / GATEWAY_SOCKET)
        except OSError as error:
            raise ToolError(f"{error.strerror}. Choose another --port.") from None
        passphrase = f"PULUMI_CONFIG_PASSPHRASE={secrets.token_hex()}"
        inside = (sys.executable, "-m", "tools.platform.inside", box.scratch / "checkout", password)
        if status := subprocess.call(box.command("env", passphrase, *inside)):
            return status
        details = {"port": port, "domain": DEFAULT_DOMAIN, "user": USER, "password": password}
        print(INSTRUCTIONS.format(**details), flush=True)
        threading.Event().wait()
    return 0


if __name__ == "__main__":
    command_line.exit_with(main)
