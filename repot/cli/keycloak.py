"""The `repot keycloak` commands, which manage the platform's users."""

from __future__ import annotations

import sys
from dataclasses import asdict
from typing import Annotated

import typer

import repot
from repot.cli import display
from repot.cli.application import DEFAULT_CONFIG, ConfigOption, Json, Yes, group
from repot.errors import DeclinedError
from repot.model.keycloak import REALM, ROOT_SECRET

keycloak = group("keycloak", "Manage the platform's users.")


@keycloak.command()
def add_user(
    user: Annotated[str, typer.Option(metavar="NAME", help="It must be new.")],
    config: ConfigOption = DEFAULT_CONFIG,
    password: Annotated[
        str | None,
        typer.Option(
            "--password",
            "-p",
            envvar="REPOT_USER_PASSWORD",
            show_envvar=True,
            help="With none, it is asked for at a terminal.",
        ),
    ] = None,
    groups: Annotated[
        list[str] | None,
        typer.Option("--groups", "-g", help="In place of developer. Can be repeated."),
    ] = None,
    email: Annotated[
        str | None, typer.Option("--email", "-e", help="In place of NAME@domain.")
    ] = None,
    permanent: Annotated[
        bool, typer.Option("--permanent", help="Do not make them replace the password.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Add a user."""
    if password is None and sys.stdin.isatty():
        password = typer.prompt("Their first password", "", hide_input=True, show_default=False)
    made = repot.add_user(
        config,
        username=user,
        password=password,
        groups=groups or (),
        email=email,
        temporary=not permanent,
    )
    lacking = "" if password else " They have no password. Set one in Keycloak's console."
    display.say(f"Added {made.username} to {', '.join(made.groups)}.{lacking}")
    if as_json:
        display.print_json(asdict(made))


@keycloak.command()
def list_users(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
    """List every user, with their groups."""
    users = repot.list_users(config)
    if as_json:
        display.print_json({"users": [asdict(each) for each in users]})
    else:
        rows = [(each.username, each.email or "", ", ".join(each.groups)) for each in users]
        display.print_table(("Username", "Email", "Groups"), rows)


@keycloak.command()
def list_groups(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
    """List the groups, with their roles."""
    groups = [asdict(each) for each in repot.list_groups(config)]
    if as_json:
        display.print_json({"groups": groups})
    else:
        display.print_yaml(groups)


@keycloak.command()
def export_users(
    config: ConfigOption = DEFAULT_CONFIG,
    realm: Annotated[str, typer.Option(help="The realm whose users to print.")] = REALM,
) -> None:
    """Print every user as JSON, without passwords."""
    display.print_json({"realm": realm, "users": repot.export_users(config, realm=realm)})


@keycloak.command()
def reset_root_password(config: ConfigOption = DEFAULT_CONFIG, yes: Yes = False) -> None:
    """Give Keycloak's root its first password again."""
    if not (yes or display.ask("Replace root's present password with its first one?")):
        raise DeclinedError("Nothing was changed.")
    repot.reset_root_password(config)
    display.say(f"Done. To see it: repot secret show {ROOT_SECRET}")
