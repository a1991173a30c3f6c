"""Usage: python -m tools.toolchain [COMMAND...]

Installs what is missing. Then runs the command with the toolchain, if there is one.
"""

import os
import shutil
import signal
import sys

from tools.toolchain import ToolError, ensure
from tools.toolchain.cache import say


def main(command: list[str]) -> int:
    if command[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    try:
        environment = ensure()
    except ToolError as error:
        say(str(error))
        return 1
    if not command:
        say(f"The toolchain is ready: {shutil.which('pulumi', path=environment['PATH'])}")
        return 0
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that.
    try:
        os.execvpe(command[0], command, {**os.environ, **environment})
    except OSError as error:
        say(f"{command[0]}: {error.strerror}")
        return 127


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
