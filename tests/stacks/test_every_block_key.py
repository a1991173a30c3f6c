"""Each key of the other providers' blocks, and of `object_storage`, changes a resource or is named.

The keys are read from the config's classes, so a new one fails until it has a value here.
"""

from functools import cache
from typing import get_args

import pytest
from ruamel.yaml import YAML

from repot.commands.plan.limits import limit_findings
from repot.config import Config, load_config, validate_config
from repot.config.base import Section
from repot.engine.fork_server import preload
from repot.model.clouds.registry import PROVIDER_BLOCKS
from repot.model.stages import STAGES
from tests import support
from tests.replaying import replay_stage
from tests.support import edited

pytestmark = pytest.mark.full

GCP, AZURE, DO, OVH, S3 = "google_cloud_platform", "azure", "digital_ocean", "ovh", "object_storage"
EXAMPLE_OF = {PROVIDER_BLOCKS[each]: each for each in ("gcp", "azure", "do", "ovh", "local")}
EXAMPLE_OF[S3] = "object-storage"
SDKS = (
    *(f"pulumi_gcp.{it}" for it in ("artifactregistry", "container", "projects", "serviceaccount")),
    *(f"pulumi_azure_native.{it}" for it in ("containerregistry", "containerservice", "resources")),
    *("pulumi_digitalocean", "pulumi_ovh.cloudproject", "ediri_vultr", "pulumi_aws.s3"),
)
USER, UUID = "node_groups.user", "0000000{}-0000-0000-0000-000000000000"
SUBNET = "/subscriptions/a/resourceGroups/b/providers/Microsoft.Network/virtualNetworks/c/subnets/d"
GPU = {"name": "nvidia-tesla-t4"}
RANGES, PRIVATE = f"{GCP}.ip_allocation_policy", f"{GCP}.private_cluster_config"
ALLOWED, PROFILE = f"{GCP}.master_authorized_networks_config", f"{AZURE}.network_profile"
NAMED_RANGES = {"cluster_secondary_range_name": "a", "services_secondary_range_name": "b"}
SERVICES = {"service_cidr": "10.0.0.0/16", "dns_service_ip": "10.0.0.10"}
SERVICE = {"endpoint": "https://s3.example.com", "access_key_id": "a", "secret_access_key": "b"}

# Only an import reads it, to find Nebari's states.
NO_RESOURCE = (f"{AZURE}.storage_account_postfix",)
# On any cloud.
GROUP_VALUES = {"min_nodes": 2, "max_nodes": 9, "taints": ["a=b:NoExecute"], "spot": True}
VALUES = {
    f"{GCP}.project": "other-project",
    f"{GCP}.kubernetes_version": "1.33",
    f"{GCP}.availability_zones": ["us-central1-b"],
    f"{GCP}.release_channel": "STABLE",
    f"{GCP}.{USER}.instance": "n1-standard-8",
    f"{GCP}.{USER}.preemptible": True,
    f"{GCP}.{USER}.labels": {"team": "lab"},
    f"{GCP}.{USER}.guest_accelerators": [GPU],
    f"{GCP}.{USER}.availability_zones": ["us-central1-b"],
    f"{GCP}.tags": ["lab"],
    f"{GCP}.networking_mode": "ROUTES",
    f"{GCP}.network": "lab",
    f"{GCP}.subnetwork": "lab",
    f"{RANGES}.cluster_secondary_range_name": "other",
    f"{RANGES}.services_secondary_range_name": "other",
    f"{RANGES}.cluster_ipv4_cidr_block": "/14",
    f"{RANGES}.services_ipv4_cidr_block": "/20",
    f"{ALLOWED}.cidr_block": "192.0.2.0/24",
    f"{ALLOWED}.display_name": "Office",
    f"{PRIVATE}.enable_private_nodes": False,
    f"{PRIVATE}.enable_private_endpoint": True,
    f"{PRIVATE}.master_ipv4_cidr_block": "172.16.0.16/28",
    f"{AZURE}.region": "East US",
    f"{AZURE}.kubernetes_version": "1.34",
    f"{AZURE}.authorized_ip_ranges": ["192.0.2.0/24"],
    f"{AZURE}.resource_group_name": "lab",
    f"{AZURE}.existing_resource_group": True,
    f"{AZURE}.{USER}.instance": "Standard_D16_v3",
    f"{AZURE}.vnet_subnet_id": SUBNET,
    f"{AZURE}.private_cluster_enabled": True,
    f"{AZURE}.tags": {"Team": "lab"},
    f"{PROFILE}.network_plugin": "azure",
    f"{PROFILE}.network_policy": "calico",
    f"{PROFILE}.service_cidr": "10.0.0.0/20",
    f"{PROFILE}.dns_service_ip": "10.0.0.11",
    f"{PROFILE}.docker_bridge_cidr": "172.17.0.1/16",
    f"{AZURE}.max_pods": 50,
    f"{AZURE}.grant_subnet_access": True,
    f"{AZURE}.workload_identity_enabled": True,
    f"{AZURE}.azure_policy_enabled": True,
    f"{DO}.region": "ams3",
    f"{DO}.kubernetes_version": "1.34.1-do.0",
    f"{DO}.{USER}.instance": "g-8vcpu-32gb",
    f"{DO}.tags": ["lab"],
    f"{DO}.ha": True,
    f"{OVH}.project": "f" * 32,
    f"{OVH}.region": "SBG5",
    f"{OVH}.kubernetes_version": "1.33",
    f"{OVH}.plan": "standard",
    f"{OVH}.private_network.id": UUID.format(2),
    f"{OVH}.private_network.nodes_subnet_id": UUID.format(3),
    f"{OVH}.private_network.load_balancers_subnet_id": UUID.format(4),
    f"{OVH}.private_network.routing_as_default": False,
    f"{OVH}.private_network.gateway": "10.0.0.1",
    f"{OVH}.{USER}.instance": "b3-64",
    f"{OVH}.{USER}.availability_zone": "gra11-a",
    "local.kube_context": "minikube",
    "local.node_selectors.general.key": "role",
    "local.node_selectors.general.value": "other",
    f"{S3}.endpoint": "https://other.example.com",
    f"{S3}.region": "eu-west-1",
    f"{S3}.access_key_id": "other",
    f"{S3}.secret_access_key": "other",
    f"{S3}.cluster_id": 5,
    f"{S3}.tier_id": 2,
    f"{S3}.buckets.conda_store": "other",
    f"{S3}.buckets.loki": "other",
}
# These change only together with other keys.
TOGETHER = {
    f"{GCP}.region": {f"{GCP}.region": "us-east1", f"{GCP}.availability_zones": ["us-east1-b"]},
    f"{S3}.type": {S3: {"type": "vultr", "cluster_id": 2, "tier_id": 4}},
}
# What else must be set for the keys that start so. The first that fits counts.
GIVEN = {
    f"{RANGES}.cluster_secondary": {RANGES: NAMED_RANGES, f"{GCP}.subnetwork": "lab"},
    f"{RANGES}.services_secondary": {RANGES: NAMED_RANGES, f"{GCP}.subnetwork": "lab"},
    RANGES: {RANGES: {"cluster_ipv4_cidr_block": "/16", "services_ipv4_cidr_block": "/22"}},
    ALLOWED: {ALLOWED: {"cidr_block": "10.0.0.0/8"}},
    PRIVATE: {PRIVATE: {"enable_private_nodes": True}, ALLOWED: {"cidr_block": "10.0.0.0/8"}},
    PROFILE: {PROFILE: SERVICES},
    f"{AZURE}.grant_subnet_access": {
        f"{AZURE}.vnet_subnet_id": SUBNET,
        f"{AZURE}.grant_subnet_access": False,
    },
    f"{OVH}.private_network": {
        f"{OVH}.private_network": {
            "id": UUID.format(1),
            "nodes_subnet_id": UUID.format(1),
            "routing_as_default": True,
        }
    },
    f"{S3}.cluster_id": {},
    f"{S3}.tier_id": {},
    S3: {S3: SERVICE},
}
# These are refused, or warned of, by name.
NAMED = (
    *(f"{block}.{USER}.spot" for block in (DO, OVH)),
    f"{PROFILE}.docker_bridge_cidr",
    "local.kube_context",
)


def section_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(section_in, get_args(annotation))), None)


def keys_of(section, prefix):
    for name, field in section.model_fields.items():
        inner = section_in(field.annotation)
        item = {"node_groups": ".user", "node_selectors": ".general"}.get(name, "")
        if inner and name not in ("taints", "guest_accelerators"):
            yield from keys_of(inner, f"{prefix}.{name}{item}")
        else:
            yield f"{prefix}.{name}"


KEYS = [
    key
    for block in EXAMPLE_OF
    for key in keys_of(section_in(Config.model_fields[block].annotation), block)
    if key not in NO_RESOURCE
]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    preload(SDKS)

    def write(block, changes):
        example = support.example_path(EXAMPLE_OF[block])
        data = YAML(typ="safe").load(example)
        data[block] = load_config(example, environ={}).revealed()[block]
        path = tmp_path_factory.mktemp("key") / "nebari-config.yaml"
        YAML().dump(edited(data, changes), path)
        return path

    return write


@cache
def declared(path, stage):
    earlier = {each: declared(path, each).exports for each in STAGES[: STAGES.index(stage)]}
    return replay_stage(path, stage, earlier)


@pytest.fixture(scope="module")
def baseline(written):
    return cache(lambda block, start: written(block, GIVEN.get(start, {})))


@pytest.mark.parametrize("key", KEYS)
def test_key_changes_a_resource_or_is_named(written, baseline, key):
    block, start = key.partition(".")[0], next((it for it in GIVEN if key.startswith(it)), None)
    in_group = key.partition(f"{USER}.")[2]
    edit = TOGETHER.get(key) or {key: VALUES[key] if key in VALUES else GROUP_VALUES[in_group]}
    path = written(block, GIVEN.get(start, {}) | edit)

    report = validate_config(path, environ={})

    if key in NAMED:
        assert [each.key for each in (*report.errors, *report.warnings)] == [key]
        return
    assert report.errors == []
    for stage in STAGES:
        before, after = (
            {it.urn: it.plain for it in declared(each, stage) if "config-copy" not in it.urn}
            for each in (baseline(block, start), path)
        )
        found = limit_findings(load_config(path, environ={}), declared(path, stage))
        assert [each for each in found if not each.warning] == []
        if before != after:
            return
    pytest.fail(f"{key} is accepted and changes nothing")
