"""What the driver looks up and checks on Azure before a deploy."""

import json

import pytest

from repot.clouds.azure.discovery import running_values
from repot.config.lock import resolve
from repot.errors import RefusedError
from repot.model.clouds import azure
from tests.clouds.azure.fake import CONTRIBUTOR, OWNER, SUBSCRIPTION
from tests.clouds.azure.subscription import CLUSTER, GROUPS, cloud
from tests.clouds.findings import errors, warnings
from tests.support import REMOVED

pytestmark = pytest.mark.slow

NETWORK = f"{GROUPS}/net/providers/Microsoft.Network/virtualNetworks/v"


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
