"""A second, small deployment in an existing cluster, which stops before Keycloak is there."""

import json
import os
import socket
from pathlib import Path

import pytest

from tests.live.checkout import Checkout

pytestmark = [pytest.mark.live, pytest.mark.full]

DESTROY = ("repot", "destroy", "--yes", "--delete-data")


@pytest.fixture
def small(tmp_path):
    return Checkout(tmp_path)


def kubeconfig(folder, context="loopback", server=None):
    settings = json.loads(Path(os.environ["SANDBOX_KUBECONFIG"]).read_text())
    settings["current-context"] = settings["contexts"][0]["name"] = context
    if server:
        settings["clusters"][0]["cluster"]["server"] = server
    (folder / "kubeconfig").write_text(json.dumps(settings))
    return {"KUBECONFIG": str(folder / "kubeconfig")}


def namespaces(core):
    return {each.metadata.name for each in core.list_namespace().items}


def test_half_made_deployment_is_destroyed_through_a_renamed_context(small, core, tmp_path):
    small.edit({"existing.kube_context": "loopback"})
    small.json("deploy", "--yes", "--only", "cluster", "--only", "addons", "--only", "ingress")
    small.edit({"existing.kube_context": "renamed", "nebari_version": "2026.3.1"})

    small.run(*DESTROY, environment=kubeconfig(tmp_path, context="renamed"))

    assert "dev" not in namespaces(core)
    assert sorted(each.name for each in tmp_path.glob("nebari-config.e*")) == []


def test_cluster_that_cannot_be_reached_is_forgotten_only_on_the_operators_word(
    small, core, tmp_path
):
    small.json("deploy", "--yes", "--only", "cluster", "--only", "addons")
    before = small.state("addons")
    assert "still there" in small.run(*DESTROY, "--cluster-gone", status=3).stderr

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = kubeconfig(tmp_path, server=f"https://127.0.0.1:{closed.getsockname()[1]}")
        assert "--cluster-gone" in small.run(*DESTROY, status=1, environment=down).stderr
        assert small.state("addons") == before

        small.run(*DESTROY, "--cluster-gone", environment=down)
        assert "Nothing is deployed" in small.run(*DESTROY, environment=down).stderr

    assert small.state("addons") == []
    assert "dev" in namespaces(core)
