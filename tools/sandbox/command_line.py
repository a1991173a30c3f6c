"""What every command that starts a sandbox shares: run a command in it, or keep it up."""

import argparse
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import NoReturn

from tools.sandbox.launcher import Sandbox
from tools.sandbox.settings import PROVIDERS
from tools.toolchain.cache import ToolError, say

INTERRUPT_SECONDS = 15


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """The parser's own options, and the shared ones."""
    parser.add_argument("--provider", choices=PROVIDERS, default="existing")
    parser.add_argument("--platform", action="store_true", help="run every server and Job too")
    parser.add_argument("--databases", action="store_true", help="run PostgreSQL and Jobs too")
    parser.add_argument("--logs", type=Path, metavar="DIR", help="keep the servers' logs here")
    parser.add_argument("--install-only", action="store_true")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="write DIR/enter, and stay up until a signal"
    )
    parser.add_argument("command", nargs="*", metavar="-- COMMAND")
    arguments = parser.parse_args()
    if sum(map(bool, (arguments.command, arguments.keep, arguments.install_only))) != 1:
        parser.error("give exactly one of -- COMMAND, --keep DIR and --install-only")
    arguments.logs = arguments.logs or (arguments.keep and arguments.keep / "logs")
    return arguments


def use(unstarted: AbstractContextManager[Sandbox], arguments: argparse.Namespace) -> int:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's `&` ignores it.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _frame: sys.exit(128 + received))
    with unstarted as box, ExitStack() as stack:
        if arguments.keep:
            _keep(box, arguments.keep, stack)
        return _run(box, arguments.command, stack)


def exit_with(main: Callable[[], int]) -> NoReturn:
    try:
        sys.exit(main())
    except ToolError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _run(box: Sandbox, command: list[str], stack: ExitStack) -> int:
    process = subprocess.Popen(box.command(*command))
    stack.callback(process.wait)
    stack.callback(process.kill)
    try:
        status = process.wait()
    except KeyboardInterrupt:
        # The terminal interrupted the command too, and it may need the servers to wind down.
        with suppress(subprocess.TimeoutExpired):
            process.wait(INTERRUPT_SECONDS)
        raise
    return 128 - status if status < 0 else status


def _keep(box: Sandbox, directory: Path, stack: ExitStack) -> NoReturn:
    directory.mkdir(parents=True, exist_ok=True)
    enter = directory / "enter"
    if enter.exists():
        raise ToolError(f"{enter} exists. Stop its sandbox, or give another directory.")
    enter.unlink(missing_ok=True)  # A killed launcher leaves a dangling link.
    enter.symlink_to(box.enter)
    stack.callback(enter.unlink, missing_ok=True)
    say(f"The sandbox is up. Use: {enter} COMMAND")
    while box.enter.exists():
        time.sleep(1)
    raise ToolError("The sandbox stopped unasked.")
