import os
import threading

import pytest
from azure.mgmt.core.policies import ARMChallengeAuthenticationPolicy

from repot.clouds.azure import calls as azure_calls
from repot.config import load_config
from repot.model.clouds import azure
from repot.state import blob_store
from tests.clouds.azure.fake import KEY, FakeAzure, SignedIn
from tests.clouds.azure.subscription import CLUSTER


@pytest.fixture
def fake(monkeypatch):
    server = FakeAzure()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for name in [name for name in os.environ if name.startswith(("AZURE_", "ARM_"))]:
        monkeypatch.delenv(name)
    for name, value in {"DOMAIN": server.host, "PROTOCOL": "http", "KEY": KEY}.items():
        monkeypatch.setenv(f"AZURE_STORAGE_{name}", value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(azure_calls, "ENDPOINT", f"http://{server.host}")
    monkeypatch.setattr(azure_calls, "credential", SignedIn)
    monkeypatch.setattr(blob_store, "DefaultAzureCredential", SignedIn)
    send = ARMChallengeAuthenticationPolicy.send

    def over_http(policy, request):
        request.context.options["enforce_https"] = False
        return send(policy, request)

    monkeypatch.setattr(ARMChallengeAuthenticationPolicy, "send", over_http)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def config(write_config):
    return lambda changes=None: load_config(write_config("azure", changes))


@pytest.fixture
def running(fake):
    def pool(name, group, count):
        sizes = {"count": count, "minCount": 1, "maxCount": 5, "maxPods": 110}
        labels = {azure.GROUP_LABEL: group}
        return {"name": name, "vmSize": "Standard_D8_v3", "nodeLabels": labels, **sizes}

    pools = [pool("general", "general", 2), pool("user1a2b3", "user", 4)]
    found = {"agentPoolProfiles": pools, "kubernetesVersion": "1.31.8", "resourceUID": "ours"}
    return fake.add(CLUSTER, properties=found)["properties"]
