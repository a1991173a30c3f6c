"""A config that leads to another deployment or cluster is refused, from any checkout."""

import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from repot.state.store import folder_of
from tests.live.fresh import fresh
from tests.support import REMOVED

pytestmark = [pytest.mark.live, pytest.mark.full]

DEPLOY = ("repot", "deploy", "--yes")
ON_AWS = {"existing": REMOVED, "amazon_web_services.region": "us-west-2"}


@pytest.mark.parametrize("has_lock", [True, False])
@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("project_name", "other"),
        ("namespace", "prod"),
        ("provider", "aws"),
        ("terraform_state.type", "local"),
    ],
)
def test_set_once_key_is_refused_from_a_fresh_checkout(
    platform, core, tmp_path, key, value, has_lock
):
    changes = {key: value} | (ON_AWS if key == "provider" else {})

    refusal = fresh(platform, tmp_path, changes, has_lock).run(*DEPLOY, status=3).stderr

    assert f"`{key}`" in refusal
    assert (tmp_path / "nebari-config.lock").exists() == has_lock
    assert "prod" not in [each.metadata.name for each in core.list_namespace().items]


def test_reused_directory_is_refused_by_its_state_and_not_by_its_other_leftovers(
    platform, tmp_path
):
    another = {"project_name": "other", "namespace": "prod", "state": REMOVED}
    reused = fresh(platform, tmp_path, another, has_lock=False)
    stale = tmp_path / "nebari-config.state"
    shutil.copytree(folder_of(platform.settings["state"]["url"]), stale)
    shutil.copytree(platform.folder / ".repot", tmp_path / ".repot", symlinks=True)

    assert "`project_name` was demo" in reused.run(*DEPLOY, status=3).stderr

    shutil.rmtree(stale)
    steps = reused.json("plan", "--only", "cluster", "--only", "addons")["steps"]
    assert {(step["stack"], step["op"]) for step in steps} == {("other-prod.addons", "create")}


@pytest.fixture
def other_cluster():
    """Its address, and the requests that it got. It knows only its own identity."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"metadata": {"uid": "the-other-one"}}).encode())

        def log_request(self, *_):
            requests.append((self.command, self.path))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def kubeconfig(folder, address, current, behind_loopback):
    """The sandbox's, with a second cluster and a second context."""
    settings = YAML(typ="safe").load(Path(os.environ["KUBECONFIG"]))
    (loopback,) = settings["contexts"]
    elsewhere = loopback["context"] | {"cluster": "other"}
    settings["clusters"].append({"name": "other", "cluster": {"server": address}})
    settings["contexts"].append({"name": "other", "context": elsewhere})
    settings["current-context"] = current
    if behind_loopback:
        loopback["context"] = elsewhere
    (folder / "kubeconfig").write_text(json.dumps(settings))
    return {"KUBECONFIG": str(folder / "kubeconfig")}


@pytest.mark.parametrize(
    ("context", "current", "has_lock"),
    [("loopback", "loopback", True), ("loopback", "loopback", False), (None, "other", True)],
)
def test_another_cluster_is_refused_and_only_asked_who_it_is(
    platform, tmp_path, other_cluster, context, current, has_lock
):
    address, requests = other_cluster
    checkout = fresh(platform, tmp_path, {"existing.kube_context": context}, has_lock)
    switched = kubeconfig(tmp_path, address, current, behind_loopback=current == "loopback")

    refusal = checkout.run(*DEPLOY, status=3, environment=switched).stderr

    assert "lead to the-other-one" in refusal
    assert set(requests) == {("GET", "/api/v1/namespaces/kube-system")}


def test_named_context_is_used_whichever_is_current(platform, tmp_path, other_cluster):
    address, requests = other_cluster
    switched = kubeconfig(tmp_path, address, "other", behind_loopback=False)

    platform.run("repot", "plan", "--only", "addons", "--detailed-exitcode", environment=switched)

    assert requests == []
