"""The `repot drift` command."""

from __future__ import annotations

from collections.abc import Sequence

import repot
from repot.cli import display
from repot.cli.application import (
    CHANGES_PENDING,
    DEFAULT_CONFIG,
    ConfigOption,
    Finished,
    Json,
    app,
)
from repot.model.properties import some_of


@app.command()
def drift(config: ConfigOption = DEFAULT_CONFIG, as_json: Json = False) -> None:
    """List what was changed or deleted by hand, and exit with 2 if anything was."""
    found = repot.drift(config, on_event=display.show_event)
    _show_drift(found)
    if as_json:
        display.print_json({"drift": [each.as_json() for each in found]})
    if found:
        display.say(
            "`repot reconcile` puts it back. To keep a change, put it in the config.", "bold"
        )
        if any(each.change == "granted" for each in found):
            display.say("A granted role stays until you remove it in Keycloak.", "bold")
        raise Finished(CHANGES_PENDING)
    display.say("Nothing has drifted.", "bold")


def _show_drift(found: Sequence[repot.Drift]) -> None:
    for each in found:
        within = f" in the release {each.release}" if each.release else ""
        fields = f": {some_of(each.fields)}" if each.fields else ""
        stage = each.stack.rpartition(".")[2]
        display.say(display.plain(f"{each.change:8}{stage:9}{each.resource}{within}{fields}"))
