"""What a teardown and a recovery find on Azure."""

import pytest

from repot.clouds.azure import orphans as azure_leftovers
from repot.clouds.registry import search_for
from repot.errors import RefusedError
from repot.model.clouds import azure
from repot.model.properties import UNKNOWN
from repot.state.stack_state import StackState
from tests.clouds.azure.fake import SUBSCRIPTION
from tests.clouds.azure.subscription import CLUSTER, GROUPS

pytestmark = pytest.mark.slow


def test_destroy_knows_whether_its_own_cluster_exists(fake, running, config):
    inputs, outputs = {"nodeResourceGroup": "nodes"}, {"resourceUID": "ours"}
    entry = {"urn": f"urn:pulumi:s::p::{azure.CLUSTER}::cluster", "type": azure.CLUSTER}
    entry |= {"custom": True, "id": CLUSTER, "inputs": inputs, "outputs": outputs}
    state = StackState.from_export({"resources": [entry]})

    assert azure_leftovers.cluster_exists(config({"azure.resource_group_name": "edited"}), state)
    assert [each.name for each in azure_leftovers.networks(state)] == ["nodes"]
    running["resourceUID"] = "another"
    with pytest.raises(RefusedError, match="not this deployment's"):
        azure_leftovers.cluster_exists(config(), state)
    del fake.resources[CLUSTER]
    assert not azure_leftovers.cluster_exists(config(), state)


def test_only_the_disks_of_claims_are_listed(fake, config):
    disks = f"{GROUPS}/demo-dev-node-resource-group/providers/Microsoft.Compute/disks"
    claim = "kubernetes.io-created-for-pvc"
    fake.add(f"{disks}/pvc-1", tags={f"{claim}-name": "home", f"{claim}-namespace": "dev"})
    fake.add(f"{disks}/other")

    [disk] = azure_leftovers.disks(config())

    assert (disk.id, disk.holds) == (f"{disks}/pvc-1", "the data of the claim dev/home")


def test_a_crashed_creation_is_found_once_azure_has_finished_it(fake, config, monkeypatch):
    pool = fake.add(f"{CLUSTER}/agentPools/user", properties={"provisioningState": "Creating"})
    monkeypatch.setattr("repot.clients.wait.pause", lambda _: pool["properties"].clear())
    search = search_for("azure-native", config(), {"subscriptionId": SUBSCRIPTION})
    inputs = {"resourceGroupName": "demo-dev", "resourceName": "demo-dev", "agentPoolName": "user"}

    assert search.find(azure.POOL, inputs).id == pool["id"]
    assert pool["properties"] == {}
    assert search.find(azure.POOL, inputs | {"agentPoolName": "worker"}) is None
    assert search.find(azure.POOL, inputs | {"resourceName": UNKNOWN}) is None


def test_a_cluster_is_found_with_its_nodes_identity_and_its_issuer(fake, config):
    profiles = {
        "identityProfile": {"kubeletidentity": {"objectId": "nodes"}},
        "oidcIssuerProfile": {"issuerURL": "https://issuer.test"},
    }
    fake.add(CLUSTER, properties=profiles | {"provisioningState": "Succeeded"})
    search = search_for("azure-native", config(), {"subscriptionId": SUBSCRIPTION})

    found = search.find(
        azure.CLUSTER, {"resourceGroupName": "demo-dev", "resourceName": "demo-dev"}
    )

    assert found.outputs == {"name": "demo-dev", **profiles}


def test_a_profiles_identity_is_found_with_the_ids_that_its_pods_and_grants_need(fake, config):
    ids = {"clientId": "client", "principalId": "object"}
    path = f"{GROUPS}/demo-dev/providers/Microsoft.ManagedIdentity/userAssignedIdentities/lab"
    fake.add(path, properties=ids)
    search = search_for("azure-native", config(), {"subscriptionId": SUBSCRIPTION})

    found = search.find(azure.IDENTITY, {"resourceGroupName": "demo-dev", "resourceName": "lab"})

    assert (found.id, found.outputs) == (path, {"name": "lab", **ids})
