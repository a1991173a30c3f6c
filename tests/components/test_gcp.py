"""The Google Cloud components, as the stacks declare them from a config."""

import json
import os
import runpy

import pytest
from ruamel.yaml import YAML

from repot.config import load_config
from repot.engine.fork_server import preload
from repot.engine.recorder import record
from repot.engine.replay import planned_text
from repot.errors import RepotError
from repot.model.clouds.gcp import BLOCK, CATCH_UP_VARIABLE, CLUSTER, POOL, VERSION
from repot.model.outputs import PLANNED_VARIABLE
from repot.model.properties import secret
from repot.model.replacements import replacing_fields
from repot.stacks.clouds.gcp import capabilities
from tests import support
from tests.components.conftest import Deployed
from tests.support import REMOVED, edited

NODES = {"instance": "e2-standard-4", "max_nodes": 5}
HOST = "projects/host"
UNUSUAL = {
    BLOCK: {
        "project": "example-project",
        "region": "europe-west4",
        "availability_zones": ["europe-west4-b", "europe-west4-a"],
        "kubernetes_version": "1.31.13-gke.1023000",
        "release_channel": "STABLE",
        "tags": ["nebari"],
        "networking_mode": "VPC_NATIVE",
        "network": f"https://www.googleapis.com/compute/v1/{HOST}/global/networks/shared",
        "subnetwork": f"{HOST}/regions/europe-west4/subnetworks/lab",
        "ip_allocation_policy": {
            "cluster_ipv4_cidr_block": "10.4.0.0/14",
            "services_ipv4_cidr_block": "/20",
        },
        "master_authorized_networks_config": {"cidr_block": "10.0.0.0/8", "display_name": "VPN"},
        "private_cluster_config": {
            "enable_private_nodes": True,
            "enable_private_endpoint": True,
            "master_ipv4_cidr_block": "172.16.0.0/28",
        },
        "node_groups": {
            "gpu": {
                "instance": "n1-standard-8",
                "availability_zones": ["europe-west4-c"],
                "guest_accelerators": [{"name": "nvidia-tesla-t4", "count": 2}],
                "labels": {"team": "vision"},
                "taints": ["ml:NoExecute"],
            },
            "general": NODES | {"min_nodes": 2},
            "user": NODES | {"preemptible": True},
            "worker": NODES | {"spot": True},
        },
    }
}


class OnGcp(Deployed):
    def resource(self, new):
        identifier, outputs = super().resource(new)
        auth = secret({"clusterCaCertificate": "Q0E=", "clientKey": "marker"})
        known = {"endpoint": "203.0.113.10", "email": "nodes@example.com", "masterAuth": auth}
        return identifier, outputs | known


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    preload(
        f"pulumi_gcp.{service}"
        for service in ("artifactregistry", "container", "projects", "serviceaccount")
    )

    def run(changes, behind="{}", stage="cluster", after=None):
        path, yaml = tmp_path_factory.mktemp("gcp") / "nebari-config.yaml", YAML(typ="safe")
        yaml.dump(edited(support.example("gcp"), changes), path)

        def program():
            outputs = {"cluster": after.exports} if after else {}
            os.environ[PLANNED_VARIABLE] = planned_text(outputs, None)
            os.environ |= {CATCH_UP_VARIABLE: behind, "GOOGLE_ZONE": "mine", "GOOGLE_PROJECT": "my"}
            runpy.run_module("repot.stacks", run_name="__main__")

        return record(program, f"test.{stage}", {"config": str(path)}, OnGcp())

    return run


@pytest.fixture(scope="module")
def usual(replay):
    return replay({})


@pytest.fixture(scope="module")
def unusual(replay):
    return replay(UNUSUAL, json.dumps({"general": {"size": 2, "version": "1.31"}}))


def pool(stack, name):
    return stack[POOL, f"cluster-{name}"]


def test_the_cluster_and_the_registry_have_nebaris_names_and_are_protected(usual):
    protected = {each.type: each.plain for each in usual if each.protect}
    registry = protected.pop("gcp:artifactregistry/repository:Repository")

    assert (registry["repositoryId"], protected.pop(CLUSTER)["name"]) == ("demo-dev", "demo-dev")
    assert not protected


def test_every_bound_is_sent_and_the_size_is_then_the_autoscalers(usual):
    user = pool(usual, "user")

    assert user.plain["autoscaling"] == {"minNodeCount": 0, "maxNodeCount": 5}
    assert (user.plain["initialNodeCount"], user.ignore_changes) == (0, ["initialNodeCount"])
    assert not {"nodeCount", "version"} & user.plain.keys()
    assert "initialNodeCount" in usual[CLUSTER, "cluster"].ignore_changes


def test_only_a_pool_that_is_behind_is_given_a_size_and_version(unusual):
    general = pool(unusual, "general").plain

    assert (general["nodeCount"], general["version"]) == (2, "1.31")
    assert "initialNodeCount" not in general
    assert "nodeCount" not in pool(unusual, "user").plain


def test_the_kubeconfig_and_the_provider_hold_nothing_that_expires_or_is_this_machines(usual):
    (user,) = json.loads(usual.exports["kubeconfig"])["users"]

    assert user["user"].keys() == {"exec"}
    assert user["user"]["exec"]["command"] == "gke-gcloud-auth-plugin"
    assert "marker" not in json.dumps(usual.exports)
    provider = usual["pulumi:providers:gcp", "gcp"].plain
    assert provider.keys() == {"addPulumiAttributionLabel", "project", "region"}
    assert provider["project"] == "example-project"


def test_new_nodes_cannot_reach_the_state_bucket(usual):
    roles = [each.plain["role"] for each in usual if each.type.endswith("IAMMember")]

    assert "roles/artifactregistry.reader" in roles
    assert not [role for role in roles if "storage" in role]


def test_every_key_of_the_cluster_reaches_it(unusual):
    wanted = {
        "location": "europe-west4",
        "nodeLocations": ["europe-west4-a", "europe-west4-b"],
        "minMasterVersion": "1.31.13-gke.1023000",
        "releaseChannel": {"channel": "STABLE"},
        "networkingMode": "VPC_NATIVE",
        "network": f"{HOST}/global/networks/shared",
        "subnetwork": f"{HOST}/regions/europe-west4/subnetworks/lab",
        "ipAllocationPolicy": {
            "clusterIpv4CidrBlock": "10.4.0.0/14",
            "servicesIpv4CidrBlock": "/20",
        },
        "masterAuthorizedNetworksConfig": {
            "cidrBlocks": [{"cidrBlock": "10.0.0.0/8", "displayName": "VPN"}]
        },
        "privateClusterConfig": {
            "enablePrivateNodes": True,
            "enablePrivateEndpoint": True,
            "masterIpv4CidrBlock": "172.16.0.0/28",
        },
    }

    assert {key: unusual[CLUSTER, "cluster"].plain[key] for key in wanted} == wanted


def test_every_key_of_a_group_reaches_its_pool(unusual):
    gpu = pool(unusual, "gpu").plain
    nodes = gpu["nodeConfig"]

    assert gpu["nodeLocations"] == ["europe-west4-c"]
    assert gpu["networkConfig"] == {"enablePrivateNodes": True}
    assert gpu["management"]["autoUpgrade"]
    assert (nodes["machineType"], nodes["tags"]) == ("n1-standard-8", ["nebari"])
    assert nodes["labels"] == {"team": "vision"}
    assert nodes["taints"] == [{"key": "ml", "value": "", "effect": "NO_EXECUTE"}]
    driver = {"gpuDriverInstallationConfig": {"gpuDriverVersion": "LATEST"}}
    assert nodes["guestAccelerators"] == [{"type": "nvidia-tesla-t4", "count": 2, **driver}]


def test_spot_and_preemptible_are_each_their_own_kind_of_machine(unusual):
    nodes = [pool(unusual, name).plain["nodeConfig"] for name in ("general", "user", "worker")]

    assert [(each["spot"], each["preemptible"]) for each in nodes] == [
        (False, False),
        (False, True),
        (True, False),
    ]


def test_new_bounds_and_machine_types_replace_nothing_and_spot_does(replay, usual):
    user, worker = {"instance": "n2-standard-8", "min_nodes": 2, "max_nodes": 3}, {"spot": True}
    groups = {"early": NODES, "general": NODES, "user": user, "worker": NODES | worker}

    after = replay({f"{BLOCK}.node_groups": groups})

    replaced = {
        each.name: fields
        for each in usual
        if (fields := replacing_fields(each.type, each.inputs, after[each.type, each.name].inputs))
    }
    assert replaced == {"cluster-worker": ["nodeConfig.spot"]}
    assert pool(after, "user").plain["upgradeSettings"] == {"maxSurge": 1, "maxUnavailable": 0}


def test_pods_select_pools_by_name_and_tolerate_their_taints():
    found = capabilities(load_config(support.example_path("gcp")))

    assert found.user.node_selector == {"cloud.google.com/gke-nodepool": "user"}
    assert ([each.key for each in found.user.taints], found.general.taints) == (["dedicated"], [])


@pytest.mark.full
def test_a_new_cluster_with_gpus_needs_no_installer(replay, unusual):
    addons = replay(UNUSUAL, stage="addons", after=unusual)

    assert {each.type.rpartition(":")[2] for each in addons} & {"Namespace", "DaemonSet"} == {
        "Namespace"
    }


@pytest.mark.full
def test_plain_pulumi_is_told_what_is_wrong(replay, unusual):
    with pytest.raises(RepotError, match="kubernetes_version` is not set"):
        replay({VERSION: REMOVED})
    with pytest.raises(RepotError, match=f"{CATCH_UP_VARIABLE} must be JSON"):
        replay({}, behind='{"user": 2}')
    with pytest.raises(RepotError, match="private_cluster_config` cannot be removed"):
        replay(edited(UNUSUAL, {f"{BLOCK}.private_cluster_config": REMOVED}), after=unusual)
