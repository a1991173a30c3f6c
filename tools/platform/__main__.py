"""Deploy onto a sandbox that runs the platform's servers, and let a browser in."""

import argparse
import secrets
import subprocess
import sys
import threading

from tools.platform.browser import trusting_home
from tools.platform.inside import CERTIFICATE, USER
from tools.sandbox import command_line, sandbox
from tools.sandbox.relays import Relays
from tools.sandbox.runtime.processes import DIRECTORY, GATEWAY_SOCKET
from tools.sandbox.settings import DEFAULT_DOMAIN, DEFAULT_RELEASE, KEYCLOAK_VERSIONS
from tools.toolchain.cache import ToolError
from tools.toolchain.programs import require

INSTRUCTIONS = """
The platform is up. Open it with:

    HOME={home} chromium --proxy-server=127.0.0.1:{port} https://{domain}

Sign in as {user}, with the password {password}. That proxy leads nowhere but into the sandbox,
and with that HOME the browser trusts the platform's certificate.
Your server is a process on this machine. Ctrl-C ends the sandbox, with all that is in it."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.platform", description=__doc__)
    parser.add_argument("--port", type=int, default=8443, help="of the browser's proxy")
    parser.add_argument("--release", choices=KEYCLOAK_VERSIONS, default=DEFAULT_RELEASE)
    arguments = parser.parse_args()
    port, password = arguments.port, secrets.token_hex(8)
    require("certutil")  # Before the deploy, which takes minutes.
    with sandbox(release=arguments.release, platform=True) as box:
        try:
            Relays().open(("127.0.0.1", port), lambda: box.scratch / DIRECTORY / GATEWAY_SOCKET)
        except OSError as error:
            raise ToolError(f"{error.strerror}. Choose another --port.") from None
        passphrase = f"PULUMI_CONFIG_PASSPHRASE={secrets.token_hex()}"
        checkout = box.scratch / "checkout"
        inside = (
            sys.executable,
            "-m",
            "tools.platform.inside",
            checkout,
            arguments.release,
            password,
        )
        if status := subprocess.call(box.command("env", passphrase, *inside)):
            return status
        details = {"port": port, "domain": DEFAULT_DOMAIN, "user": USER, "password": password}
        home = trusting_home(box.scratch / "browser", checkout / CERTIFICATE)
        print(INSTRUCTIONS.format(home=home, **details), flush=True)
        threading.Event().wait()
    return 0


if __name__ == "__main__":
    command_line.exit_with(main)
