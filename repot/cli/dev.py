"""The `repot dev` commands."""

from __future__ import annotations

import json
from typing import Annotated

import typer

import repot
from repot.cli import display
from repot.cli.application import DEFAULT_CONFIG, ConfigOption, group
from repot.errors import RepotError


@group("dev", "Reach beneath the other commands.").command()
def keycloak_api(
    request: Annotated[str, typer.Option("--request", "-r", help='Such as "GET /nebari/users".')],
    config: ConfigOption = DEFAULT_CONFIG,
    body: Annotated[str | None, typer.Option(metavar="JSON", help="For POST and PUT.")] = None,
    delete_data: Annotated[bool, typer.Option("--delete-data", help="Allow DELETE.")] = False,
) -> None:
    """Send one request to Keycloak's admin API, and print its answer."""
    try:
        sent = None if body is None else json.loads(body)
    except ValueError as error:
        raise RepotError(f"--body is not JSON: {error}.") from None
    answer = repot.keycloak_request(config, request=request, body=sent, delete_data=delete_data)
    display.print_json(answer)
