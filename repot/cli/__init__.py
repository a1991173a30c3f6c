"""The `repot` command: parses, calls the Python API, prints."""

import sys

from repot.cli.commands import Finished, app
from repot.cli.display import show_error
from repot.errors import RefusedError, RepotError

ERROR, REFUSED = 1, 3


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="repot")
    except Finished as finished:
        sys.exit(finished.status)
    except SystemExit as stop:
        # The parser's 2 for a usage error would read as "changes pending".
        sys.exit(ERROR if stop.code == 2 else stop.code)
    except (RepotError, OSError) as error:
        show_error(error)
        sys.exit(REFUSED if isinstance(error, RefusedError) else ERROR)
