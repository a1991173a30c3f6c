"""The command itself, and the flags that several subcommands share."""

from pathlib import Path
from typing import Annotated

import typer

from repot.model.nebari import CONFIG_NAME
from repot.version import VERSION

DEFAULT_CONFIG = Path(CONFIG_NAME)

# Rich's tracebacks would show local variables, and so secrets.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

ConfigOption = Annotated[Path, typer.Option("--config", "-c", help="The deployment's config.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON on standard output.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask. The guard still refuses.")]
Only = Annotated[
    list[str] | None, typer.Option(metavar="STACK", help="Just this stack. Can be repeated.")
]
ChangedOnly = Annotated[
    bool,
    typer.Option(
        "--changed-only", help="Skip stacks whose settings, upstream and code are as last applied."
    ),
]
AllowDataLoss = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Let go of the data that a refusal named. Can be repeated."),
]
AllowOutage = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Accept the outage that a refusal named. Can be repeated."),
]
SkipCheck = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Leave this check out. Can be repeated.")
]
StateUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="Where repot keeps its own state.")
]


class Finished(Exception):
    """Ends a command that has said all that it had to, with a status other than 0."""

    def __init__(self, status: int) -> None:
        self.status = status


def _show_version(asked: bool) -> None:
    if asked:
        print(VERSION)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", "-V", callback=_show_version, is_eager=True, help="Print it."),
    ] = False,
) -> None:
    """Deploy a Nebari data science platform with Pulumi.

    Exit status: 0 done, 1 error, 2 changes pending, 3 refused by the guard.
    """
