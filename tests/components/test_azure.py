"""The Azure components, as the cluster stack declares them from a config."""

import base64
import copy
import json
import os
import re
import runpy

import pytest
from ruamel.yaml import YAML

from repot.clouds.azure.cloud import AzureCloud
from repot.config import load_config
from repot.config.azure import Azure
from repot.engine.declaration import Answers
from repot.engine.fork_server import preload
from repot.engine.recorder import record
from repot.engine.replay import planned_text
from repot.errors import RepotError
from repot.migrate.sdk_classes import input_names
from repot.model.clouds import azure
from repot.model.clouds.azure import REPLACED_BY
from repot.model.outputs import PLANNED_VARIABLE
from repot.model.properties import UNKNOWN
from repot.model.replacements import replacing_fields
from repot.stacks import program
from repot.stacks.clouds.azure import capabilities
from tests import azure_native, support
from tests.support import REMOVED, edited

pytestmark = pytest.mark.slow

node_group = AzureCloud().node_group

CLUSTER, USER = (azure.CLUSTER, "cluster"), (azure.POOL, "cluster-user")
GROUPS = "azure.node_groups"
SUBNET = (
    "/subscriptions/s/resourceGroups/net/providers/Microsoft.Network/virtualNetworks/v/subnets/a"
)
SPOT_TAINT = "kubernetes.azure.com/scalesetpriority=spot:NoSchedule"
ISSUED = {
    "clusters": [{"cluster": {"server": "https://aks.test", "certificate-authority-data": "Q0E="}}],
    "users": [{"user": {"token": "stale-token", "client-key-data": "a2V5"}}],
}
EVERY_KEY = {
    "region": "West Europe",
    "kubernetes_version": "1.32.4",
    "storage_account_postfix": "ab12",
    "authorized_ip_ranges": ["203.0.113.0/24"],
    "resource_group_name": "lab",
    "existing_resource_group": True,
    "node_groups": {
        "general": {"instance": "Standard_D8_v3", "min_nodes": 2, "max_nodes": 3},
        "user": {"instance": "Standard_E4_v3", "min_nodes": 1, "max_nodes": 7, "taints": []},
        "worker": {"instance": "Standard_D4_v3"},
        "alpha": {"instance": "Standard_D4_v3", "taints": ["a=b:NoExecute"]},
    },
    "vnet_subnet_id": SUBNET,
    "grant_subnet_access": True,
    "private_cluster_enabled": False,
    "tags": {"team": "lab"},
    "network_profile": {
        "network_plugin": "azure",
        "network_policy": "calico",
        "service_cidr": "10.9.0.0/24",
        "dns_service_ip": "10.9.0.10",
    },
    "max_pods": 60,
    "workload_identity_enabled": True,
    "azure_policy_enabled": True,
}
full = pytest.mark.full


class OnAzure(Answers):
    def resource(self, new):
        named = ("agentPoolName", "resourceName", "registryName", "resourceGroupName")
        name = next((new.inputs[key] for key in named if key in new.inputs), new.name)
        known = {"name": name, "loginServer": "acr.test"}
        identity = {"identity": {"principalId": "cluster-identity"}}
        return f"/made/{name}", new.inputs | known | (identity if new.type == azure.CLUSTER else {})

    def look_up(self, token, arguments):
        text = base64.b64encode(json.dumps(ISSUED).encode()).decode()
        return {"kubeconfigs": [{"name": "clusterUser", "value": text}]}


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    preload(
        f"pulumi_azure_native.{service}"
        for service in ("authorization", "containerregistry", "containerservice", "resources")
    )

    def run(changes=None, after=None, told=None, answers=None, by_driver=True):
        path, yaml = tmp_path_factory.mktemp("azure") / "nebari-config.yaml", YAML(typ="safe")
        yaml.dump(edited(support.example("azure"), changes or {}), path)
        outputs = {"cluster": after.exports} if after else {}

        async def stored(_, stage):
            return outputs.get(stage, {})

        def main():
            os.environ |= {name: json.dumps(value) for name, value in (told or {}).items()}
            os.environ["AZURE_CLIENT_SECRET"] = "must-not-be-stored"
            if by_driver:
                os.environ[PLANNED_VARIABLE] = planned_text(outputs, None)
            else:
                program.read_outputs = stored
            runpy.run_module("repot.stacks", run_name="__main__")

        return record(main, "test.cluster", {"config": str(path)}, answers or OnAzure())

    return run


@pytest.fixture(scope="module")
def usual(replay):
    return replay()


@pytest.fixture(scope="module")
def unusual(replay):
    return replay({"project_name": "a-lab", "azure": EVERY_KEY})


def of_type(declaration, type_):
    return {each.name: each for each in declaration if each.type == type_}


def after_a_refresh(first):
    """Each resource's stored inputs, once Azure has grown its pools and added settings."""
    cluster, pools = first[CLUSTER], of_type(first, azure.POOL)
    stored = {
        each.urn: azure_native.refreshed(
            azure.POOL, each.plain, each.plain, each.plain | {"count": 4, "osSKU": "Ubuntu"}
        )
        for each in pools.values()
    }
    live = copy.deepcopy(cluster.plain)
    live["agentPoolProfiles"] += [
        {"name": it["agentPoolName"], "count": 4} for it in stored.values()
    ]
    live["networkProfile"] = live.get("networkProfile", {}) | {"podCidr": "10.244.0.0/16"}
    live["securityProfile"] = live.get("securityProfile", {}) | {"defender": {"on": True}}
    stored[cluster.urn] = azure_native.refreshed(azure.CLUSTER, cluster.plain, cluster.plain, live)
    return stored


def test_names_are_nebaris_and_data_is_protected(usual):
    cluster, registry = usual[CLUSTER], usual[azure.REGISTRY, "cluster"]

    assert cluster.inputs["resourceName"] == cluster.inputs["resourceGroupName"] == "demo-dev"
    assert cluster.inputs["nodeResourceGroup"] == "demo-dev-node-resource-group"
    assert re.fullmatch("demodev[0-9a-f]{8}", registry.inputs["registryName"])
    assert registry.inputs["location"] == "centralus"
    assert cluster.protect
    assert registry.protect
    assert usual[azure.RESOURCE_GROUP, "cluster"].retain_on_delete


def test_every_key_reaches_its_resource(unusual):
    cluster, pools = unusual[CLUSTER].inputs, of_type(unusual, azure.POOL)
    [general], user = cluster["agentPoolProfiles"], pools["cluster-user"].inputs

    assert EVERY_KEY.keys() == set(Azure.known_keys())
    assert (cluster["resourceName"], cluster["location"]) == ("a61a2Dla61b-dev", "westeurope")
    assert cluster["resourceGroupName"] == "lab"
    assert not of_type(unusual, azure.RESOURCE_GROUP)
    assert cluster["apiServerAccessProfile"] == {"authorizedIPRanges": ["203.0.113.0/24"]}
    assert cluster["networkProfile"] == {
        "networkPlugin": "azure",
        "networkPluginMode": "overlay",
        "networkPolicy": "calico",
        "serviceCidr": "10.9.0.0/24",
        "dnsServiceIP": "10.9.0.10",
    }
    assert cluster["oidcIssuerProfile"] == cluster["securityProfile"]["workloadIdentity"]
    assert cluster["oidcIssuerProfile"] == cluster["addonProfiles"]["azurepolicy"]
    assert cluster["oidcIssuerProfile"] == {"enabled": True}
    assert (cluster["kubernetesVersion"], cluster["tags"]) == ("1.32.4", {"team": "lab"})
    shared = {"maxPods": 60, "vnetSubnetID": SUBNET, "orchestratorVersion": "1.32.4"}
    assert (shared | {"name": "general", "minCount": 2, "maxCount": 3}).items() <= general.items()
    assert (shared | {"count": 1, "minCount": 1, "maxCount": 7}).items() <= user.items()
    assert (user["vmSize"], user["nodeTaints"]) == ("Standard_E4_v3", [])
    assert pools["cluster-alpha"].inputs["nodeTaints"] == ["a=b:NoExecute"]
    assert pools["cluster-worker"].inputs["nodeTaints"] == ["dedicated=nebari:NoSchedule"]
    assert pools["cluster-worker"].inputs["minCount"] == 0


def test_a_spot_pool_has_the_taint_of_aks_and_its_pods_tolerate_it(usual):
    worker = usual[azure.POOL, "cluster-worker"].inputs
    tolerated = capabilities(load_config(support.example_path("azure"))).worker.taints

    assert (worker["scaleSetPriority"], worker["scaleSetEvictionPolicy"]) == ("Spot", "Delete")
    assert worker["nodeTaints"] == ["dedicated=nebari:NoSchedule", SPOT_TAINT]
    assert [f"{it.key}={it.value}:{it.effect}" for it in tolerated] == worker["nodeTaints"]
    assert "scaleSetPriority" not in usual[USER].inputs


def test_no_credential_is_stored_and_the_kubeconfig_signs_in_each_time(usual):
    kubeconfig = json.loads(usual.exports["kubeconfig"])
    [user], [cluster] = kubeconfig["users"], kubeconfig["clusters"]
    stored = json.dumps([usual.exports, *(each.inputs for each in usual)])

    assert cluster["cluster"] == ISSUED["clusters"][0]["cluster"]
    assert list(user["user"]) == ["exec"]
    login = user["user"]["exec"]
    assert (login["command"], login["args"]) == ("repot-aks-login", [usual[CLUSTER].id])
    assert not [text for text in ("stale-token", "a2V5", "must-not-be-stored") if text in stored]


@full
def test_a_cluster_that_is_yet_to_be_made_is_not_asked_for_credentials(replay):
    class Unasked(Answers):
        def look_up(self, token, arguments):
            raise AssertionError(token)

    assert replay(answers=Unasked()).exports["kubeconfig"] == UNKNOWN


def test_a_refresh_and_a_changed_tag_touch_no_pool_and_keep_their_sizes(replay, usual):
    stored = after_a_refresh(usual)

    second = replay({"azure.tags": {"cost": "centre"}}, after=usual)

    cluster = second[CLUSTER]
    assert azure_native.changed(cluster, stored[cluster.urn]) == {"tags"}
    profiles = azure_native.sent(cluster, stored[cluster.urn])["agentPoolProfiles"]
    assert sorted(each["count"] for each in profiles) == [1, 4, 4]
    pools = of_type(second, azure.POOL).values()
    assert [azure_native.changed(each, stored[each.urn]) for each in pools] == [set(), set()]


@full
def test_what_azure_adds_inside_a_declared_block_is_no_change(replay, unusual):
    stored = after_a_refresh(unusual)

    second = replay({"project_name": "a-lab", "azure": EVERY_KEY}, after=unusual)

    assert "podCidr" in stored[second[CLUSTER].urn]["networkProfile"]
    assert azure_native.changed(second[CLUSTER], stored[second[CLUSTER].urn]) == set()


def test_each_input_of_the_sdk_is_declared_or_ignored_so_a_later_one_changes_nothing(usual):
    for each in (each for each in usual if each.type in REPLACED_BY):
        assert {*each.inputs, *each.ignore_changes} >= input_names(each.type)
        assert {path.partition(".")[0] for path in REPLACED_BY[each.type]} <= input_names(each.type)


@full
@pytest.mark.parametrize(("most", "size"), [(9, 4), (3, 3)])
def test_new_bounds_keep_the_autoscalers_size_unless_they_exclude_it(replay, usual, most, size):
    changes = {f"{GROUPS}.user.max_nodes": most, f"{GROUPS}.general.max_nodes": most}
    counts = {"REPOT_NODE_COUNTS": {"user": 4, "general": 4}}
    stored = after_a_refresh(usual)

    second = replay(changes, after=usual, told=counts)

    user, cluster = (
        azure_native.sent(second[it], stored[second[it].urn]) for it in (USER, CLUSTER)
    )
    [general] = cluster["agentPoolProfiles"]
    assert (user["count"], user["maxCount"]) == (general["count"], general["maxCount"])
    assert (user["count"], user["maxCount"]) == (size, most)


@full
def test_a_default_pool_that_was_changed_by_hand_is_put_back(replay, usual):
    was = azure.Applied.from_details(usual.exports["details"]).default_pool.model_dump()

    second = replay(after=usual, told={azure.POOLS_VARIABLE: {"general": was | {"max_nodes": 3}}})

    assert "agentPoolProfiles" not in second[CLUSTER].ignore_changes


@pytest.mark.parametrize(
    "change", [{"instance": "Standard_E8_v3"}, pytest.param({"spot": True}, marks=full)]
)
def test_other_machines_get_a_pool_of_another_name(replay, usual, change):
    changes = {f"{GROUPS}.user.{key}": value for key, value in change.items()}

    second = replay(changes, after=usual)

    before, now = usual[USER], second[USER]
    assert "agentPoolName" in replacing_fields(azure.POOL, before.inputs, now.inputs)
    assert now.inputs["nodeLabels"][azure.GROUP_LABEL] == "user"
    assert replacing_fields(azure.CLUSTER, usual[CLUSTER].inputs, second[CLUSTER].inputs) == []


@full
def test_a_replaced_pool_keeps_its_new_name_and_is_made_before_the_old_one_goes(
    replay, usual, monkeypatch
):
    from repot.engine import recorder

    def with_order(urn, request, plain=recorder._registration):
        new = plain(urn, request)
        new.makes_first = request.deleteBeforeReplaceDefined and not request.deleteBeforeReplace
        return new

    monkeypatch.setattr(recorder, "_registration", with_order)
    changes = {f"{GROUPS}.user.instance": "Standard_E8_v3"}

    second = replay(changes, after=usual)
    third = replay(changes, after=second)

    assert third[USER].inputs == second[USER].inputs
    assert (second[USER].makes_first, third[USER].makes_first) == (True, False)


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        (f"{GROUPS}.general.instance", "Standard_E8_v3", "general.instance` is Standard_D8s_v5"),
        pytest.param("azure.max_pods", 30, "max_pods` is not set", marks=full),
        pytest.param("azure.vnet_subnet_id", SUBNET, "subnet_id` is not set", marks=full),
        pytest.param("azure.private_cluster_enabled", True, "enabled` is false", marks=full),
        pytest.param(f"{GROUPS}.general.max_nodes", 3, "REPOT_NODE_COUNTS", marks=full),
    ],
)
def test_plain_pulumi_refuses_what_the_default_pool_cannot_take(replay, usual, key, value, said):
    with pytest.raises(RepotError, match=said):
        replay({key: value}, after=usual, by_driver=False)


@full
def test_a_private_cluster_is_sent_no_ranges(replay):
    cluster = replay({"azure.private_cluster_enabled": True})[CLUSTER]

    assert cluster.inputs["apiServerAccessProfile"] == {"enablePrivateCluster": True}


@full
def test_what_was_on_is_switched_off_in_words(replay, unusual):
    off = {"workload_identity_enabled": False, "azure_policy_enabled": False}
    changes = {"project_name": "a-lab", "azure": EVERY_KEY | off | {"authorized_ip_ranges": []}}

    cluster = replay(changes, after=unusual)[CLUSTER].inputs

    assert cluster["securityProfile"] == {"workloadIdentity": {"enabled": False}}
    assert cluster["addonProfiles"] == {"azurepolicy": {"enabled": False}}
    assert cluster["apiServerAccessProfile"] == {"authorizedIPRanges": []}


@full
def test_only_the_network_and_the_names_replace_the_cluster(usual, unusual):
    found = replacing_fields(azure.CLUSTER, usual[CLUSTER].inputs, unusual[CLUSTER].inputs)

    assert {path.partition(".")[0] for path in found} == {
        "location",
        "networkProfile",
        "nodeResourceGroup",
        "resourceGroupName",
        "resourceName",
    }


@full
def test_a_patched_input_is_not_ignored(replay):
    patch = {"autoUpgradeProfile": {"upgradeChannel": "patch"}}

    cluster = replay({"patches": {"cluster": {"ManagedCluster/cluster": patch}}})[CLUSTER]

    assert cluster.plain["autoUpgradeProfile"] == patch["autoUpgradeProfile"]
    assert cluster.plain["resourceName"] == "demo-dev"
    assert "autoUpgradeProfile" not in cluster.ignore_changes


@full
def test_plain_pulumi_needs_a_version_in_the_config(replay):
    with pytest.raises(RepotError, match=r"`azure\.kubernetes_version` is not set"):
        replay({"azure.kubernetes_version": REMOVED})


def test_the_guard_and_the_checks_know_every_pool_with_the_default_one(usual):
    stored = after_a_refresh(usual)

    found = [node_group(each.type, stored.get(each.urn, each.plain)) for each in usual]

    groups = {it.labels[azure.GROUP_LABEL]: it.min_nodes for it in found if it}
    assert groups == {"general": 1, "user": 0, "worker": 0}


def test_cluster_that_is_ahead_of_the_config_is_not_sent_its_pools_again(replay, monkeypatch):
    monkeypatch.setenv("REPOT_KUBERNETES_VERSION", "1.35.4")
    first = replay()
    running = azure.Applied.from_details(first.exports["details"]).default_pool

    again = replay(after=first, told={azure.POOLS_VARIABLE: {"general": running.model_dump()}})

    assert running.kubernetes_version == "1.35.4"
    assert {"agentPoolProfiles", "sku"} <= set(again[CLUSTER].ignore_changes)


def test_pools_are_made_in_turn_after_the_cluster_may_use_its_subnet(replay):
    declared = replay({"azure.vnet_subnet_id": SUBNET})

    access = declared[azure.ROLE_ASSIGNMENT, "cluster-subnet-access"]
    assert (access.inputs["scope"], access.inputs["principalId"]) == (SUBNET, "cluster-identity")
    assert access.urn in declared[USER].dependencies
    assert declared[USER].urn in declared[azure.POOL, "cluster-worker"].dependencies


@pytest.mark.parametrize(
    ("profile", "expected"),
    [
        ({"network_policy": "cilium"}, ["azure", "overlay", "cilium", "cilium"]),
        ({"network_plugin": "azure"}, ["azure", "overlay", None, "calico"]),
        ({"network_plugin": "kubenet"}, ["kubenet", None, None, "calico"]),
    ],
)
def test_new_clusters_network_settings_go_together(replay, profile, expected):
    sent = replay({"azure.network_profile": profile})[CLUSTER].inputs["networkProfile"]

    keys = ("Plugin", "PluginMode", "Dataplane", "Policy")
    assert [sent.get(f"network{key}") for key in keys] == expected
