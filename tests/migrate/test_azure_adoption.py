"""Nebari's azurerm resources, as the native provider's."""

import json

import pytest

from repot.commands.import_ import command as importing
from repot.config import load_config
from repot.engine.fork_server import preload
from repot.errors import RepotError
from repot.migrate.checkpoint import checkpoint, decoded
from repot.migrate.per_cloud import shifted
from repot.model.clouds import azure
from repot.model.replacements import replacing_fields
from tests import azure_native, recorded
from tests.migrate.project import Project, blocks, replay_in_forks
from tests.migrate.states import read_states

OLD, NEW = "azure-2024.7.1-defaults", "azure-2025.10.1-defaults"
CLUSTER, POOL = "azurerm_kubernetes_cluster", "azurerm_kubernetes_cluster_node_pool"
GROUPS = "azure.node_groups"
full = pytest.mark.full


@pytest.fixture(autouse=True)
def quick_replay(monkeypatch):
    replay_in_forks(monkeypatch)


def cluster_stack(project):
    """The report of an import of only that stack, and the stack."""
    preload(
        f"pulumi_azure_native.{service}"
        for service in ("containerregistry", "containerservice", "resources")
    )
    mapped = {}

    def mapping(legacy, replay, _, whole=importing.map_stacks):
        mapped.update(whole(legacy, replay, ["cluster"]))
        return mapped

    with pytest.MonkeyPatch.context() as patch:
        replay_in_forks(patch)
        patch.setattr(importing, "map_stacks", mapping)
        return project.run(), mapped["cluster"]


@pytest.fixture(scope="module")
def adopted(tmp_path_factory):
    return {
        name: cluster_stack(Project(tmp_path_factory.mktemp(name), name)) for name in (OLD, NEW)
    }


def entries(stack):
    return {each["urn"]: decoded(each) for each in checkpoint(stack, ())}


def test_both_ways_of_addressing_pools_give_the_same_urns_and_no_change(adopted):
    urns = {
        name: {each.address.rpartition(".")[2]: each.urn for each in report.adopted}
        for name, (report, _) in adopted.items()
    }

    assert urns[OLD]["user_node_group"] == urns[NEW]['node_group["1"]']
    assert urns[OLD]["worker_node_group"] == urns[NEW]['node_group["2"]']
    assert set(urns[OLD].values()) == set(urns[NEW].values())
    for report, _ in adopted.values():
        assert (report.unknown, report.steps, report.held) == ((), (), ())


@pytest.mark.parametrize("name", [OLD, NEW])
def test_no_property_that_forces_a_replacement_differs(adopted, name):
    matched = adopted[name][1].matched

    assert len(matched) == 5
    for new, old in matched:
        assert new.id == old.attributes["id"]
        assert replacing_fields(new.type, new.outputs, azure_native.sent(new, new.outputs)) == []


def test_the_checkpoint_has_only_what_the_native_provider_stores(adopted):
    found = [
        it for it in entries(adopted[NEW][1]).values() if it["type"].startswith("azure-native")
    ]
    [group] = [each for each in found if each["type"] == azure.RESOURCE_GROUP]

    assert group["retainOnDelete"]
    for each in found:
        assert each["outputs"]["name"]
        assert not each["outputs"].keys() & {"id", "__meta", "__inputs", "resourceGroupName"}
    assert "example-token" not in json.dumps(list(entries(adopted[NEW][1]).values()))


def test_a_refresh_of_the_checkpoint_keeps_what_runs_and_still_shows_drift(adopted):
    stack = adopted[NEW][1]
    new = stack.declaration[azure.POOL, "cluster-user"]
    stored = entries(stack)[new.urn]
    live = stored["outputs"] | {"count": 4, "minCount": 0, "maxPods": 110, "osSKU": "Ubuntu"}

    def after(live):
        return azure_native.refreshed(new.type, stored["inputs"], stored["outputs"], live)

    assert azure_native.changed(new, after(live)) == set()
    assert azure_native.sent(new, after(live))["count"] == 4
    assert "type" not in after(live)
    del live["nodeTaints"]
    assert azure_native.changed(new, after(live | {"maxCount": 9})) == {"maxCount", "nodeTaints"}


def test_an_adopted_cluster_gets_a_kubeconfig_that_signs_in_each_time(adopted):
    declaration = adopted[OLD][1].declaration
    kubeconfig = json.loads(declaration.exports["kubeconfig"])

    assert kubeconfig["clusters"][0]["cluster"]["server"].endswith("centralus.azmk8s.io:443")
    [arguments] = [each["user"]["exec"]["args"] for each in kubeconfig["users"]]
    assert arguments == [declaration[azure.CLUSTER, "cluster"].id]


@full
def test_the_default_pool_stays_the_one_that_nebari_chose_whatever_its_size(tmp_path):
    project = Project(tmp_path, NEW)
    general = {"instance": "Standard_D4_v3", "max_nodes": 5, "taints": []}
    dask = {"instance": "Standard_D8_v3", "min_nodes": 1, "max_nodes": 4}
    project.edit({f"{GROUPS}.general": general, f"{GROUPS}.dask": dask})
    with project.state(2) as document:
        [pool] = blocks(document, CLUSTER)[0]["instances"][0]["attributes"]["default_node_pool"]
        pool |= {"name": "dask", "node_labels": {"azure-node-pool": "dask"}}
        pool |= {"max_count": 4, "node_count": 3}
        pools = blocks(document, POOL)[0]["instances"]
        own = {"name": "general", "node_labels": {"azure-node-pool": "general"}, "node_taints": []}
        pools.append(pools[0] | {"index_key": "3", "attributes": pools[0]["attributes"] | own})

    report, stack = cluster_stack(project)

    assert report.steps == ()
    [default] = stack.declaration[azure.CLUSTER, "cluster"].inputs["agentPoolProfiles"]
    assert default["name"] == "dask"


@full
@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({f"{GROUPS}.user.instance": "Standard_E8_v3"}, r"vmSize\. It would be replaced"),
        ({f"{GROUPS}.general.instance": "Standard_E8_v3"}, r"agentPoolProfiles\.0\.vmSize"),
        ({f"{GROUPS}.user.spot": True}, "scaleSetPriority"),
        ({"azure.network_profile": {"network_plugin": "azure"}}, r"Plugin\. It would be replaced"),
        ({"azure.resource_group_name": "other"}, "It would be replaced"),
        ({"azure.region": "West Europe"}, "not of the same deployment"),
        ({"namespace": "prod"}, "not of the same deployment"),
    ],
)
def test_a_config_that_is_not_what_runs_stops_the_import(tmp_path, changes, said):
    project = Project(tmp_path, NEW, stages=[2])
    project.edit(changes)

    with pytest.raises(RepotError, match=said):
        cluster_stack(project)


@full
def test_a_damaged_attribute_is_named_by_its_resource(tmp_path):
    project = Project(tmp_path, NEW)
    with project.attributes(2, CLUSTER, "main") as attributes:
        del attributes["dns_prefix"]

    with pytest.raises(RepotError, match="missing or damaged"):
        cluster_stack(project)


@pytest.mark.parametrize("name", [OLD, NEW])
def test_the_way_back_sees_a_group_that_shifts_nebaris_pools(tmp_path, name):
    project = Project(tmp_path, name)
    legacy = read_states([recorded.files(name)["02-infrastructure.tfstate"]])
    assert shifted(load_config(project.config), legacy) == []

    project.edit({f"{GROUPS}.gpu": {"instance": "Standard_NC6"}})

    user, worker = sorted(shifted(load_config(project.config), legacy))
    assert user.endswith("replace it with gpu.")
    assert worker.endswith("replace it with user.")
