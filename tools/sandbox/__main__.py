"""Run a command against a disposable Kubernetes control plane, Keycloak and cloud emulator."""

import argparse

from tools.sandbox import command_line
from tools.sandbox.launcher import install, sandbox
from tools.sandbox.settings import DEFAULT_DOMAIN, DEFAULT_RELEASE, KEYCLOAK_VERSIONS, Settings


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.sandbox", description=__doc__)
    parser.add_argument("--release", choices=KEYCLOAK_VERSIONS, default=DEFAULT_RELEASE)
    parser.add_argument("--domain", default=DEFAULT_DOMAIN, help="where Keycloak is served")
    parser.add_argument("--staging", action="store_true", help="serve a second deployment too")
    arguments = command_line.parse(parser)
    choice = {
        name: getattr(arguments, name)
        for name in ("provider", "release", "domain", "platform", "databases", "staging")
    }
    try:
        settings = Settings(**choice)
    except ValueError as error:
        parser.error(str(error))
    if arguments.install_only:
        install(settings)
        return 0
    return command_line.use(sandbox(**choice, logs=arguments.logs), arguments)


if __name__ == "__main__":
    command_line.exit_with(main)
