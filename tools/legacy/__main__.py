"""Deploy a real Nebari release onto a sandbox, and run a command there."""

import argparse

from packaging.version import Version

from tools.legacy.launcher import VARIANTS, deployed, install
from tools.sandbox import command_line


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.legacy", description=__doc__)
    parser.add_argument("--nebari", type=Version, default="2025.10.1", metavar="VERSION")
    parser.add_argument("--variant", choices=sorted(VARIANTS), default="defaults")
    arguments = command_line.parse(parser)
    version, provider = arguments.nebari, arguments.provider
    running = (arguments.platform, arguments.databases)
    if arguments.install_only:
        install(version, provider, *running)
        return 0
    unstarted = deployed(version, provider, arguments.variant, arguments.logs, *running)
    return command_line.use(unstarted, arguments)


if __name__ == "__main__":
    command_line.exit_with(main)
