"""What `google_cloud_platform` refuses offline, before GKE would."""

import pytest

from repot.config import load_config, validate_config
from repot.model.clouds.gcp import BLOCK

NODES = {"instance": "e2-standard-4"}
GROUPS = dict.fromkeys(("general", "user", "worker"), NODES)
USER = "node_groups.user"
RANGES = "ip_allocation_policy"
PRIVATE = "private_cluster_config"


def user(**settings):
    return {"node_groups": GROUPS | {"user": NODES | settings}}


@pytest.mark.parametrize(
    ("changes", "key", "message"),
    [
        ({"project": "My Lab"}, "project", "a project's ID"),
        ({"region": "us-central1-a"}, "region", "must be a region"),
        ({"kubernetes_version": "latest"}, "kubernetes_version", "such as 1.32"),
        ({"availability_zones": ["us-east1-b"]}, "availability_zones", "another region"),
        ({"network": "../other"}, "network", "a network's name"),
        ({"node_groups": GROUPS | {"Big_GPU": NODES}}, "node_groups.Big_GPU", "lower-case"),
        (user(spot=True, preemptible=True), f"{USER}.spot", "keep one"),
        (user(instance=["e2-small", "e2-medium"]), f"{USER}.instance", "one instance type"),
        (user(availability_zones=["us-east1-b"]), f"{USER}.availability_zones", "another region"),
        ({RANGES: {}, "networking_mode": "ROUTE"}, RANGES, "VPC_NATIVE"),
        ({RANGES: {"cluster_secondary_range_name": "pods"}}, RANGES, "needs `subnetwork`"),
        (
            {
                RANGES: {"cluster_secondary_range_name": "a", "cluster_ipv4_cidr_block": "/14"},
                "subnetwork": "lab",
            },
            RANGES,
            "has both",
        ),
        (
            {PRIVATE: {"enable_private_nodes": True}, "networking_mode": "ROUTE"},
            f"{PRIVATE}.enable_private_nodes",
            "VPC_NATIVE",
        ),
        (
            {PRIVATE: {"enable_private_nodes": True, "enable_private_endpoint": True}},
            f"{PRIVATE}.enable_private_endpoint",
            "master_authorized_networks_config",
        ),
        (
            {PRIVATE: {"enable_private_nodes": True, "master_ipv4_cidr_block": "10.0.0.0/24"}},
            f"{PRIVATE}.master_ipv4_cidr_block",
            "/28",
        ),
    ],
)
def test_what_gke_would_refuse_is_named(write_config, changes, key, message):
    path = write_config("gcp", {f"{BLOCK}.{each}": value for each, value in changes.items()})

    (error,) = validate_config(path).errors

    assert error.key == f"{BLOCK}.{key}"
    assert message in error.message


def test_the_name_must_suit_a_service_account(write_config):
    (error,) = validate_config(write_config("gcp", {"project_name": "Demo"})).errors

    assert (error.key, "6 to 30" in error.message) == ("project_name", True)


def test_no_zones_are_left_to_a_look_up_and_dumped_as_nebari_does(write_config):
    config = load_config(write_config("gcp", {f"{BLOCK}.availability_zones": []}))

    assert config.google_cloud_platform.availability_zones is None
    assert config.revealed()[BLOCK]["availability_zones"] == []
