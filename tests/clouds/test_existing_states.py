import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from repot.clouds.existing.cloud import ExistingCloud
from repot.config import load_config
from repot.errors import RepotError
from repot.model.nebari import INGRESS, SERVICES
from tests.migrate.states import lease, secrets, state

existing = ExistingCloud()

SECRETS = "/api/v1/namespaces/default/secrets"
LEASES = "/apis/coordination.k8s.io/v1/namespaces/default/leases"


@pytest.fixture
def lists(tmp_path, monkeypatch):
    """What a cluster's API lists, by path. It forbids any other path, and every write."""
    items = {SECRETS: [], LEASES: []}

    class Api(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            self.send_response(200 if path in items else 403)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"items": items.get(path)}).encode())

    with HTTPServer(("127.0.0.1", 0), Api) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        kubeconfig = {
            "clusters": [{"name": "fake", "cluster": {"server": address}}],
            "contexts": [{"name": "loopback", "context": {"cluster": "fake"}}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(kubeconfig))
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
        for name in ("KUBE_NAMESPACE", "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
            monkeypatch.delenv(name, raising=False)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield items
        server.shutdown()


@pytest.fixture
def read(write_config):
    return lambda: existing.nebari_states(load_config(write_config("existing")))


def test_parts_of_a_large_state_are_joined_in_order(lists, read):
    parts = secrets(f"demo-dev-{SERVICES}", state(), parts=12)
    lists[SECRETS] = sorted(parts, key=lambda each: each["metadata"]["name"])

    (found,) = read().states

    assert (found.stage, gzip.decompress(found.content)) == (SERVICES, state())
    assert found.origin.startswith(f"Secret default/tfstate-default-demo-dev-{SERVICES} in ")


def test_missing_part_is_named(lists, read):
    lists[SECRETS] = secrets(f"demo-dev-{SERVICES}", state(), parts=3)[::2]

    with pytest.raises(RepotError, match=f"{SERVICES} in .* lacks its part 1"):
        read()


def test_deployment_whose_name_starts_with_ours_is_left_out(lists, read):
    for deployment in ("demo-dev", "demo-dev-two", "demo-devel"):
        for stage in (INGRESS, "label-studio"):
            lists[SECRETS] += secrets(f"{deployment}-{stage}", state())
    lists[LEASES] = [lease(f"demo-dev-two-{INGRESS}")]

    store = read()

    assert [each.stage for each in store.states] == [INGRESS, "label-studio"]
    assert store.locks == []


def test_cluster_with_only_other_deployments_names_them(lists, read):
    lists[SECRETS] = secrets(f"demo-prod-{INGRESS}", state())

    with pytest.raises(RepotError, match=r"are of demo-prod.*`project_name` and `namespace`"):
        read()


def test_only_a_lease_with_a_holder_is_a_lock(lists, read):
    lists[LEASES] = [lease(f"demo-dev-{INGRESS}", held=False), lease(f"demo-dev-{SERVICES}")]

    (lock,) = read().locks

    assert f"demo-dev-{SERVICES} in" in lock.describe()
    assert "locked by ada@laptop since 2025-11-03T09:15:00Z" in lock.describe()


def test_leases_that_cannot_be_listed_are_not_taken_for_unlocked(lists, read):
    del lists[LEASES]

    with pytest.raises(RepotError, match=r"Secrets and Leases of the namespace default.*403"):
        read()


def test_backends_own_variable_picks_the_namespace(lists, read, monkeypatch):
    monkeypatch.setenv("KUBE_NAMESPACE", "ops")
    lists[SECRETS.replace("default", "ops")] = secrets(f"demo-dev-{INGRESS}", state())
    lists[LEASES.replace("default", "ops")] = []

    assert [each.stage for each in read().states] == [INGRESS]
