"""Writes what users do in notebooks to the server's log, one JSON object for each event."""
# ruff: noqa: F821

import json
import logging
from pathlib import Path

EXPORTER = "server-log"
DEFAULT_FORMAT = "%(asctime)s %(levelname)9s %(lineno)4s %(module)s: %(message)s"
EVENTS = {
    "ActiveCell": ["Change"],
    "Cell": ["Add", "Edit", "Execute", "Remove"],
    "Clipboard": ["Copy", "Cut", "Paste"],
    "Notebook": ["Hidden", "Open", "Save", "Scroll", "Visible"],
}

settings = json.loads(Path(__file__).with_name("telemetry.json").read_text(encoding="utf-8"))
handler = logging.StreamHandler()
handler.setFormatter(logging.Formatter(settings["log_format"] or DEFAULT_FORMAT, validate=False))
log = logging.getLogger("telemetry")
log.handlers = [handler]
log.propagate = False
log.setLevel(logging.INFO)


def export(event):
    log.info("%s", json.dumps(event.get("data")))
    return {"exporter": EXPORTER, "message": ""}


c.JupyterLabPioneerApp.custom_exporter = {EXPORTER: export}
c.JupyterLabPioneerApp.exporters = [
    {"type": "console_exporter"},
    {"type": "custom_exporter", "args": {"id": EXPORTER}},
]
c.JupyterLabPioneerApp.activeEvents = [
    {"name": f"{subject}{action}Event", "logWholeNotebook": False}
    for subject, actions in EVENTS.items()
    for action in actions
]
