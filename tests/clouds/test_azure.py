"""The driver's part of Azure, against a fake on loopback."""

import base64
import json
import os
import socket
import threading

import pytest
from azure.core.exceptions import ClientAuthenticationError
from azure.mgmt.core.policies import ARMChallengeAuthenticationPolicy

from repot.clouds.azure import calls as azure_calls
from repot.clouds.azure import login as azure_login
from repot.clouds.azure import orphans as azure_leftovers
from repot.clouds.azure import store as azure_store
from repot.clouds.azure.cloud import AzureCloud
from repot.clouds.azure.discovery import running_values
from repot.clouds.registry import search_for
from repot.config import load_config
from repot.config.lock import resolve
from repot.errors import RefusedError, RepotError
from repot.model.clouds import azure
from repot.model.properties import UNKNOWN
from repot.state import blob_store
from repot.state.lease import Lease
from repot.state.stack_state import StackState
from repot.state.store import open_store
from tests.clouds.fake_azure import CONTRIBUTOR, KEY, OWNER, SUBSCRIPTION, FakeAzure, SignedIn
from tests.clouds.findings import errors, warnings
from tests.support import REMOVED

pytestmark = pytest.mark.slow

cloud = AzureCloud()

GROUPS = f"/subscriptions/{SUBSCRIPTION}/resourceGroups"
CLUSTER = f"{GROUPS}/demo-dev/providers/Microsoft.ContainerService/managedClusters/demo-dev"
NETWORK = f"{GROUPS}/net/providers/Microsoft.Network/virtualNetworks/v"
ACCOUNTS = f"{GROUPS}/demo-dev-state/providers/Microsoft.Storage/storageAccounts"
STATES = "terraform/demo-dev"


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


def encoded(value):
    return base64.b64encode(
        (value if isinstance(value, str) else json.dumps(value)).encode()
    ).decode()


def test_the_subscription_is_the_named_one_or_the_only_one(fake, config, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert cloud.target(config()) == {"Azure subscription": SUBSCRIPTION}

    fake.add("/subscriptions/other", subscriptionId="other")
    with pytest.raises(RepotError, match="reach 2 Azure subscriptions"):
        cloud.target(config())
    monkeypatch.setenv("ARM_SUBSCRIPTION_ID", "other")
    assert cloud.target(config()) == {"Azure subscription": "other"}
    monkeypatch.setenv("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION)
    with pytest.raises(RepotError, match="differ"):
        cloud.target(config())


def test_missing_credentials_say_how_to_sign_in(fake, config, monkeypatch):
    def refuse(*_, **__):
        raise ClientAuthenticationError("Nothing in the chain.")

    monkeypatch.setattr(SignedIn, "get_token", refuse)
    monkeypatch.setenv("ARM_CLIENT_ID", "nebaris")

    with pytest.raises(RepotError, match=r"az login.*ARM_ variables"):
        cloud.existing_cluster(config())


def test_a_denial_is_never_taken_for_a_missing_cluster(fake, config):
    assert cloud.existing_cluster(config()) is None
    fake.denied.append("managedClusters")

    with pytest.raises(RepotError, match="AuthorizationFailed"):
        cloud.existing_cluster(config())


@pytest.fixture
def region(fake):
    """What the region offers: 1.32 only with long-term support, and 20 cores of Dsv5."""

    def minor(name, *patches, plan="KubernetesOfficial"):
        offered = {f"{name}.{each}": {} for each in patches}
        return {"version": name, "patchVersions": offered, "capabilities": {"supportPlan": [plan]}}

    def size(name, family, cores, **more):
        abilities = {"vCPUs": cores, "MemoryGB": cores * 4, "MaxDataDiskCount": cores * 2}
        listed = [{"name": key, "value": str(value)} for key, value in abilities.items()]
        known = {"resourceType": "virtualMachines", "capabilities": listed}
        return {"name": name, "family": family, **known, **more}

    providers = f"/subscriptions/{SUBSCRIPTION}/providers"
    versions = [minor("1.32", 9, plan="AKSLongTermSupport"), minor("1.35", 4)]
    versions += [minor("1.36", 9, 10), minor("1.37", 0)]
    fake.add(
        f"{providers}/Microsoft.ContainerService/locations/centralus/kubernetesVersions",
        values=versions,
    )
    sizes = [size(f"Standard_D{cores}s_v5", "standardDSv5Family", cores) for cores in (4, 8)]
    sizes += [size("Standard_D4_v3", "standardDv3Family", 4, restrictions=[{"type": "Location"}])]
    fake.add(f"{providers}/Microsoft.Compute/skus", value=sizes)
    usages = [{"name": {"value": "standardDSv5Family"}, "limit": 20, "currentValue": 0}]
    return fake.add(f"{providers}/Microsoft.Compute/locations/centralus/usages", value=usages)


def new_cluster(config, changes):
    newest = {"azure.kubernetes_version": "1.36"}
    return cloud.preflight(resolve(config(newest | changes), None)).of_new_cluster()


def test_the_version_and_whether_the_group_exists_are_looked_up(fake, region, config):
    fake.add(f"{GROUPS}/shared")

    assert cloud.look_up(config({"azure.kubernetes_version": REMOVED})) == {
        "azure.kubernetes_version": "1.36.10",
        "azure.existing_resource_group": False,
    }
    shared = config({"azure.resource_group_name": "shared"})
    assert cloud.look_up(shared) == {"azure.existing_resource_group": True}


def test_the_default_machines_can_be_had_and_a_low_quota_for_their_maximum_warns(region, config):
    found = new_cluster(config, {"azure.node_groups": REMOVED})

    assert errors(found) == {}
    assert "would take 48 of the quota standardDSv5Family" in warnings(found)["node_groups"]


@pytest.mark.parametrize(
    ("changes", "key", "said"),
    [
        ({"kubernetes_version": "1.32"}, "kubernetes_version", "one of: 1.35, 1.36"),
        ({"kubernetes_version": "1.37"}, "kubernetes_version", "1.36 or lower"),
        ({"node_groups.user.instance": "Standard_D4_v3"}, "node_groups.user.instance", "may not"),
        (
            {"node_groups.general.instance": "Standard_D4s_v5"},
            "node_groups.general.instance",
            "8 disks",
        ),
        ({"node_groups.user.min_nodes": 4}, "node_groups.user", "needs 24 of the quota"),
    ],
)
def test_what_azure_would_refuse_is_found_first(region, config, changes, key, said):
    found = new_cluster(config, {f"azure.{key}": value for key, value in changes.items()})

    assert said in errors(found)[key]


@pytest.mark.parametrize(
    ("name", "location", "addresses", "role", "said"),
    [
        ("b", "centralus", "10.1.0.0/24", OWNER, "names no subnet"),
        ("a", "westeurope", "10.1.0.0/24", OWNER, "is in westeurope"),
        ("a", "centralus", "10.0.3.0/24", OWNER, "overlaps 10.0.0.0/16"),
        ("a", "centralus", "10.1.0.0/24", CONTRIBUTOR, "grant_subnet_access: false"),
    ],
)
def test_an_existing_subnet_is_checked_first(fake, config, name, location, addresses, role, said):
    fake.add(NETWORK, location=location)
    fake.add(f"{NETWORK}/subnets/{name}", properties={"addressPrefix": addresses})
    fake.roles = [role]

    found = new_cluster(config, {"azure.vnet_subnet_id": f"{NETWORK}/subnets/a"})

    assert said in errors(found)["vnet_subnet_id"]


def test_a_contributor_and_a_taken_registry_are_found_before_anything_is_made(fake, config):
    url = cloud.default_state_url(config())
    assert cloud.preflight(config()).of_new_deployment(url) == []
    fake.roles, fake.taken = [CONTRIBUTOR], {azure.registry_name("demo", "dev", SUBSCRIPTION)}

    found = errors(cloud.preflight(config()).of_new_deployment(url))

    assert "az role assignment create --assignee the-caller" in found["state.url"]
    assert "the container registry demodev" in found["project_name"]
    assert fake.writes == []


def test_a_cluster_out_of_support_is_offered_the_oldest_supported_version(
    fake, region, running, config
):
    upgrades = [{"kubernetesVersion": each} for each in ("1.32.9", "1.35.4", "1.36.9")]
    fake.add(
        f"{CLUSTER}/upgradeProfiles/default",
        properties={"controlPlaneProfile": {"upgrades": upgrades}},
    )

    assert cloud.upgrade_version(config()) == "1.35.4"
    edited = cloud.preflight(config({"azure.kubernetes_version": "1.35"})).of_version("1.31.8")
    assert "repot upgrade kubernetes" in errors(edited)["kubernetes_version"]
    running["supportPlan"] = "AKSLongTermSupport"
    assert cloud.upgrade_version(config()) == "1.32.9"


def test_the_program_is_told_each_groups_size(running, config):
    told = {name: json.loads(text) for name, text in cloud.live_environment(config()).items()}

    assert told["REPOT_NODE_COUNTS"] == {"general": 2, "user": 4}
    assert told[azure.POOLS_VARIABLE]["general"]["max_nodes"] == 5
    assert running_values(config()) == {"azure.kubernetes_version": "1.31.8"}


def test_the_default_pools_machines_are_refused_until_it_is_made_again_by_hand(running, config):
    applied = azure.Applied(default_pool=config().azure.default_pool("general"))
    outputs = {"details": {"applied": applied.model_dump_json()}}
    larger = config({"azure.node_groups.general.instance": "Standard_E8_v3"})

    with pytest.raises(RefusedError, match=r"general\.instance` is Standard_D8_v3"):
        cloud.require_unchanged(larger, outputs)

    running["agentPoolProfiles"][0]["vmSize"] = "standard_e8_v3"
    cloud.require_unchanged(larger, outputs)


def test_the_state_store_is_made_once_and_its_name_needs_no_postfix(fake, config):
    url = cloud.default_state_url(config())
    assert url == cloud.default_state_url(config({"azure.storage_account_postfix": "zz99"}))
    assert url != cloud.default_state_url(config({"namespace": "prod"}))
    assert not open_store(url).exists()

    cloud.create_state_store(config())
    cloud.create_state_store(config())

    assert open_store(url).exists()
    made = [fake.resources[it]["properties"] for it in fake.writes]
    _, role, account, service, container = made
    assert role["principalId"] == "the-caller"
    assert (account["allowBlobPublicAccess"], account["minimumTlsVersion"]) == (False, "TLS1_2")
    assert (service["isVersioningEnabled"], container["publicAccess"]) == (True, "None")


def test_old_versions_expire_beside_the_rules_that_the_store_has(fake, config):
    cloud.create_state_store(config())
    path = f"{azure_store.account_path(config())}/managementPolicies/default"
    theirs = {"name": "theirs", "definition": {"actions": {"snapshot": {"delete": {}}}}}
    azure_calls.call("PUT", path, {"properties": {"policy": {"rules": [theirs]}}})

    assert [cloud.expire_state_versions(config()) for _ in range(2)] == [True, False]

    kept, ours = fake.resources[path]["properties"]["policy"]["rules"]
    assert kept == theirs
    assert ours["definition"]["actions"] == {
        "version": {"delete": {"daysAfterCreationGreaterThan": 90}}
    }


def test_the_wait_for_access_tries_a_blob_and_not_the_container(fake, config, monkeypatch):
    monkeypatch.setattr(azure_store, "ACCESS_SECONDS", 0)
    fake.denied.append("/state/.repot/")

    with pytest.raises(RepotError, match="--role 'Storage Blob Data Contributor'"):
        cloud.create_state_store(config())


def test_a_contributor_is_told_at_once_what_an_owner_must_run(fake, config):
    fake.roles = [CONTRIBUTOR]

    with pytest.raises(RepotError, match="az role assignment create"):
        cloud.create_state_store(config())

    assert not [path for path in fake.writes if "storageAccounts" in path]
    fake.roles.append({"dataActions": [azure_store.WRITE_BLOBS]})
    cloud.create_state_store(config())


def test_a_region_with_no_pair_gets_the_redundancy_that_it_has(fake, config):
    fake.redundancies = ["Standard_LRS"]

    cloud.create_state_store(config())

    assert fake.resources[azure_store.account_path(config())]["sku"] == {"name": "Standard_LRS"}


def test_the_store_keeps_files_under_its_prefix_and_holds_a_lease(fake):
    blobs = fake.containers["account/box"] = {}
    store = open_store("azblob://box/team?storage_account=account")

    assert (store.create("a/one", b"1"), store.create("a/one", b"2")) == (True, False)
    store.write("a/deeper/two", b"2")
    assert (store.read("a/one"), store.read("none"), store.names("a/")) == (b"1", None, ["a/one"])
    store.delete("a/one")
    store.delete("a/one")
    assert list(blobs) == ["team/.repot/a/deeper/two"]
    with Lease(store, "demo-dev").held(), pytest.raises(RepotError, match="is working on"):
        Lease(store, "demo-dev").require_free()


def test_an_account_with_no_address_is_absent_only_while_other_names_resolve(monkeypatch):
    known = {"management.azure.com"}

    def resolve(host, _):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "Not known")
        return [host]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)

    assert not blob_store._has_address("new.blob.test")
    known.clear()
    assert blob_store._has_address("new.blob.test")


def test_a_url_with_no_account_is_explained(fake):
    with pytest.raises(RepotError, match="storage_account=ACCOUNT"):
        open_store("azblob://box")


@pytest.fixture
def nebaris(fake):
    def account(name):
        endpoints = {"blob": f"http://{fake.host}/{name}/"}
        fake.add(f"{ACCOUNTS}/{name}", properties={"primaryEndpoints": endpoints})
        return fake.containers.setdefault(f"{name}/demo-dev-state", {})

    fake.actions["listKeys"] = {"keys": [{"value": KEY}]}
    return account


def test_nebaris_states_and_locks_are_found_without_the_postfix(fake, nebaris, config):
    blobs = nebaris("demodevab12")
    blobs |= {
        f"{STATES}/02-infrastructure": b"{}",
        f"{STATES}/04-new": b"",
        "terraform/x/02": b"{}",
    }
    fake.leases[f"{STATES}/04-new"] = {"Terraformlockid": encoded({"Who": "ada", "ID": "7"})}

    store = cloud.nebari_states(config())

    assert [(each.stage, each.content) for each in store.states] == [("02-infrastructure", b"{}")]
    [lock] = store.locks
    assert "04-new is locked by ada" in lock.describe()
    assert fake.writes == []


def test_the_postfix_chooses_between_nebaris_accounts(nebaris, config):
    with pytest.raises(RepotError, match="has no storage account demodev"):
        cloud.nebari_states(config())
    nebaris("demodevab12")
    nebaris("demodevzz99")[f"{STATES}/02-infrastructure"] = b"{}"

    with pytest.raises(RepotError, match="demodevab12 and demodevzz99"):
        cloud.nebari_states(config())
    assert len(cloud.nebari_states(config({"azure.storage_account_postfix": "zz99"})).states) == 1


def sign_in(fake, capsys, user):
    issued = encoded({"users": [{"user": user}]})
    fake.actions["listClusterUserCredential"] = {"kubeconfigs": [{"value": issued}]}
    assert azure_login.main([CLUSTER]) == 0
    return json.loads(capsys.readouterr().out)["status"]


def test_signing_in_fetches_the_present_certificate_or_an_entra_token(fake, running, capsys):
    for name in ("first", "rotated"):
        user = {"client-certificate-data": encoded(name), "client-key-data": encoded("key")}
        status = sign_in(fake, capsys, user)
        assert status == {"clientCertificateData": name, "clientKeyData": "key"}

    token = sign_in(fake, capsys, {"exec": {"command": "kubelogin"}})["token"]
    assert b"6dae42f8" in base64.urlsafe_b64decode(token.split(".")[1] + "==")


@pytest.mark.parametrize(("given", "said"), [(CLUSTER, "ResourceNotFound"), ("demo-dev", "Usage")])
def test_a_failed_sign_in_prints_only_its_cause(fake, capsys, given, said):
    assert azure_login.main([given]) == 1
    printed = capsys.readouterr()
    assert (printed.out, said in printed.err) == ("", True)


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
