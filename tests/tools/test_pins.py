"""Renovate's patterns for the pins, and the script that confirms them."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

from repot.model import pins
from tests.support import ROOT
from tools import check_pins


def test_renovate_finds_each_pin_once_and_nothing_else():
    found = {}
    for manager in json.loads((ROOT / "renovate.json").read_text())["customManagers"]:
        (file,), (pattern,) = manager["managerFilePatterns"], manager["matchStrings"]
        assert ROOT / file == Path(pins.__file__)
        matches = re.finditer(pattern.replace("(?<", "(?P<"), (ROOT / file).read_text())
        found[manager["depTypeTemplate"]] = [match.groups() for match in matches]

    assert found == {
        "image": [tuple(reference.split(":")) for reference in pins.IMAGES.values()],
        "chart": list(pins.CHARTS.values()),
        "autoscaler": [tuple(reference.split(":")) for reference in pins.AUTOSCALERS.values()],
    }


class Everything(BaseHTTPRequestHandler):
    """Has every image and every pinned chart, unless the server's `refusals` name the path."""

    def do_HEAD(self):
        self.send_response(self.server.refusals.get(self.path, 200))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        entries = {name: [{"version": version}] for _, name, version in pins.CHARTS.values()}
        self.wfile.write(json.dumps({"entries": entries}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def check(capsys):
    """Runs the script with every request sent to a server on this machine."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Everything)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def redirect(request):
        request.url = request.url.copy_with(
            scheme="http", host="127.0.0.1", port=server.server_port
        )

    def run(refusals):
        server.refusals = refusals
        with httpx.Client(event_hooks={"request": [redirect]}, trust_env=False) as http:
            code = check_pins.check(http)
        lines = [line.split() for line in capsys.readouterr().out.splitlines()[:-1]]
        return code, {words[2 if words[1] == "chart" else 1]: words[0] for words in lines}

    yield run
    server.shutdown()
    server.server_close()


def test_script_passes_once_it_has_found_every_pin(check):
    code, answers = check({})

    assert (code, set(answers.values())) == (0, {"found"})
    charts = [name for _, name, _ in pins.CHARTS.values()]
    assert {*pins.IMAGES.values(), *pins.AUTOSCALERS.values(), *charts} < answers.keys()
    assert any(name.startswith("docker.io/grafana/loki:") for name in answers)


VALKEY = "/v2/valkey/valkey/manifests/" + pins.IMAGES["valkey"].partition(":")[2]


@pytest.mark.parametrize(
    ("refusals", "expected"),
    [
        ({VALKEY: 404}, {pins.IMAGES["valkey"]: "missing"}),
        ({VALKEY: 503}, {pins.IMAGES["valkey"]: "unknown"}),
        ({"/argo-helm/index.yaml": 404}, {"argo-workflows": "missing"}),
    ],
)
def test_script_fails_for_a_pin_that_it_cannot_confirm(check, refusals, expected):
    code, answers = check(refusals)

    assert code == 1
    assert {name: status for name, status in answers.items() if status != "found"} == expected
