"""The life of a new `cluster` stack on the emulated Google Cloud. Each test builds on the last."""

import pytest

import repot
from tests.live.checkout import Checkout
from tests.live.google import (
    BLOCK,
    CLUSTER_ONLY,
    GROUPS,
    autoscale,
    gke,
    pools,
    set_cores_quota,
    size,
    steps,
)
from tests.support import REMOVED

pytestmark = [pytest.mark.live, pytest.mark.full]

NAME = "fresh-dev"
SMALL = {"instance": "e2-standard-4", "max_nodes": 5}
SETTINGS = {
    "project_name": "fresh",
    "terraform_state.type": "local",
    f"{BLOCK}.availability_zones": REMOVED,
    f"{BLOCK}.kubernetes_version": "1.31",
    f"{BLOCK}.network": "lab",
    f"{BLOCK}.subnetwork": "lab",
    f"{BLOCK}.ip_allocation_policy": {
        "cluster_secondary_range_name": "pods",
        "services_secondary_range_name": "services",
    },
    f"{BLOCK}.private_cluster_config": {"enable_private_nodes": True},
    f"{BLOCK}.master_authorized_networks_config": {"cidr_block": "203.0.113.0/24"},
    GROUPS: {
        "general": SMALL | {"min_nodes": 1},
        "user": SMALL | {"labels": {"team": "vision"}},
        "worker": SMALL | {"min_nodes": 1},
        "gpu": SMALL | {"guest_accelerators": [{"name": "nvidia-tesla-t4"}]},
    },
}


def deploy(checkout):
    return steps(repot.deploy(checkout.config, checks=False, **CLUSTER_ONLY))


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    gke("PUT", "serverConfig", {"needsChannel": True})
    checkout = Checkout(tmp_path_factory.mktemp("fresh"), SETTINGS)
    deploy(checkout)
    return checkout


def test_retired_version_unknown_machine_and_low_quota_stop_the_plan(tmp_path):
    changes = {f"{BLOCK}.kubernetes_version": "1.29", f"{GROUPS}.user.instance": "e2-standard-5"}
    checkout = Checkout(tmp_path, SETTINGS | changes)
    set_cores_quota(6)

    for command in (repot.plan, repot.deploy):
        with pytest.raises(repot.ConfigError) as refused:
            command(checkout.config, **CLUSTER_ONLY)
        keys = {each.key.removeprefix(f"{BLOCK}.") for each in refused.value.problems}
        assert keys >= {"kubernetes_version", "node_groups.user.instance", "node_groups.general"}

    set_cores_quota(1000)
    assert [each.name for each in tmp_path.glob("[!.]*")] == ["nebari-config.yaml"]
    with pytest.raises(Exception, match="404"):
        gke("GET", f"clusters/{NAME}")


def test_a_private_cluster_is_made_in_an_existing_network(deployed):
    cluster, made = gke("GET", f"clusters/{NAME}"), pools(NAME)

    assert cluster["networkConfig"]["subnetwork"].endswith("/subnetworks/lab")
    assert cluster["ipAllocationPolicy"]["clusterSecondaryRangeName"] == "pods"
    assert {name: size(each) for name, each in made.items()} == {
        "general": 1,
        "user": 0,
        "worker": 1,
        "gpu": 0,
    }
    assert all(each["networkConfig"]["enablePrivateNodes"] for each in made.values())
    assert cluster["releaseChannel"] == {"channel": "REGULAR"}
    assert "NO_MINOR_OR_NODE_UPGRADES" in str(cluster["maintenancePolicy"])
    assert made["general"]["locations"] == ["us-central1-a"]


def test_edits_keep_the_autoscalers_size_and_replace_only_what_they_must(deployed):
    autoscale(NAME, "user", 4)
    deployed.edit(
        {
            f"{BLOCK}.kubernetes_version": "1.32",
            f"{GROUPS}.general.min_nodes": 2,
            f"{GROUPS}.general.instance": "e2-standard-8",
            f"{GROUPS}.user.min_nodes": 1,
            f"{GROUPS}.user.labels": {},
            f"{GROUPS}.worker.min_nodes": 3,
            f"{GROUPS}.worker.spot": True,
            f"{GROUPS}.gpu.min_nodes": 1,
            f"{GROUPS}.gpu.guest_accelerators": [],
        }
    )

    assert deploy(deployed) == {
        ("update", "cluster"),
        ("update", "cluster-general"),
        ("update", "cluster-user"),
        ("replace", "cluster-worker"),
        ("replace", "cluster-gpu"),
    }
    now = pools(NAME)
    assert [size(now[name]) for name in ("general", "user", "worker", "gpu")] == [2, 4, 3, 1]
    assert {each["version"] for each in now.values()} == {"1.32.9-gke.1092000"}
    assert now["general"]["config"]["machineType"] == "e2-standard-8"
    assert now["worker"]["config"]["spot"]
    assert not now["gpu"]["config"].get("accelerators")
    assert now["user"]["config"]["labels"] == {"nebari.dev/node_group": "user"}


def test_the_next_plan_is_empty(deployed):
    assert steps(repot.plan(deployed.config, **CLUSTER_ONLY)) == set()


def test_destroy_leaves_no_cluster(deployed):
    repot.destroy(deployed.config, delete_data=True)

    with pytest.raises(Exception, match="404"):
        gke("GET", f"clusters/{NAME}")
