"""Nebari's cluster stage on DigitalOcean. This state is WRITTEN, NOT RECORDED.

Addresses and values follow Nebari 2024.11.1's templates, which 2024.7.1 shares. Attributes follow
the schema of the provider that they pin, 2.29.0. IDs, times and addresses are made up.
"""

import json

from ruamel.yaml import YAML

from tests.migrate.project import Project
from tests.migrate.states import state

CLUSTER_ID, VERSION = "5f1c0c6e-7a51-4c0b-9d55-3a4b1f0e2d11", "1.29.1-do.0"
TOKEN = "expired-token-marker"
GROUPS = {
    "general": {"instance": "g-8vcpu-32gb", "min_nodes": 1, "max_nodes": 1},
    "user": {"instance": "g-4vcpu-16gb", "min_nodes": 1, "max_nodes": 5},
    "worker": {"instance": "g-4vcpu-16gb", "min_nodes": 1, "max_nodes": 5},
}
_TIME = "2024-11-25 09:00:00 +0000 UTC"
_TAGS = ["lab", "namespace::dev", "owner::nebari", "project::demo", "provision::terraform"]
_ENDPOINT = f"https://{CLUSTER_ID}.k8s.example.com"


class WrittenProject(Project):
    def __init__(self, folder, groups=GROUPS, release="2024.11.1"):
        self.folder, self.config = folder, folder / "nebari-config.yaml"
        block = {"region": "nyc3", "kubernetes_version": VERSION, "tags": ["lab"]}
        config = {"project_name": "demo", "namespace": "dev", "nebari_version": release}
        config |= {"provider": "do", "digital_ocean": block | {"node_groups": groups}}
        YAML().dump(json.loads(json.dumps(config)), self.config)
        (folder / "02-infrastructure.tfstate").write_bytes(written_state(groups))


def written_state(groups=GROUPS):
    first, *others = sorted(groups)  # Terraform goes through a map in the order of its keys.
    pools = [
        {"index_key": index, "schema_version": 1, "attributes": _scaled_pool(name, groups[name])}
        for index, name in enumerate(others)
    ]
    cluster = {"schema_version": 3, "attributes": _cluster(_pool(first, groups[first]))}
    file = {"id": "0" * 40, "filename": "/tmp/NEBARI_KUBECONFIG", "content": f"token: {TOKEN}"}
    credentials = {"host": _ENDPOINT, "cluster_ca_certificate": "CA", "token": TOKEN}
    return state(
        _block("digitalocean_kubernetes_cluster", [cluster]),
        _block("digitalocean_kubernetes_node_pool", pools),
        {
            "mode": "managed",
            "type": "local_file",
            "name": "kubeconfig",
            "provider": 'provider["terraform.example/hashicorp/local"]',
            "instances": [{"index_key": 0, "schema_version": 0, "attributes": file}],
        },
        outputs={"kubernetes_credentials": {"value": credentials, "sensitive": True}},
    )


def _block(type_, instances):
    provider = 'provider["terraform.example/digitalocean/digitalocean"]'
    place = {"module": "module.kubernetes", "mode": "managed", "type": type_, "name": "main"}
    return place | {"provider": provider, "instances": instances}


def _pool(name, group, count=1):
    node = {"droplet_id": "1", "status": "running", "created_at": _TIME, "updated_at": _TIME}
    return {
        "id": f"pool-{name}",
        "name": name,
        "size": group["instance"],
        "node_count": count,
        "actual_node_count": count,
        "auto_scale": False,
        "min_nodes": 0,
        "max_nodes": 0,
        "labels": {},
        "tags": [],
        "taint": [],
        "nodes": [node | {"id": f"node-{at}", "name": f"{name}-{at}"} for at in range(count)],
    }


def _scaled_pool(name, group):
    """The autoscaler has grown it to its maximum."""
    return _pool(name, group, group["max_nodes"]) | {
        "cluster_id": CLUSTER_ID,
        "auto_scale": True,
        "min_nodes": group["min_nodes"],
        "max_nodes": group["max_nodes"],
        "labels": {"nebari.dev/node_group": name},
        "tags": _TAGS,
        "timeouts": None,
    }


def _cluster(inline_pool):
    access = {
        "host": _ENDPOINT,
        "cluster_ca_certificate": "Q0E=",
        "client_certificate": "",
        "client_key": "",
        "token": TOKEN,
        "raw_config": f"token: {TOKEN}",
        "expires_at": "2024-12-02T09:00:00Z",
    }
    return {
        "id": CLUSTER_ID,
        "urn": f"do:kubernetes:{CLUSTER_ID}",
        "name": "demo-dev",
        "region": "nyc3",
        "version": VERSION,
        "tags": _TAGS,
        "node_pool": [inline_pool],
        "kube_config": [access],
        "endpoint": _ENDPOINT,
        "ipv4_address": "",
        "vpc_uuid": "0d3176ad-41e0-4021-b831-0c5c45c60959",
        "cluster_subnet": "10.244.0.0/16",
        "service_subnet": "10.245.0.0/16",
        "maintenance_policy": [{"day": "any", "duration": "4h0m0s", "start_time": "10:00"}],
        "auto_upgrade": False,
        "surge_upgrade": True,
        "ha": False,
        "registry_integration": False,
        "destroy_all_associated_resources": False,
        "status": "running",
        "created_at": _TIME,
        "updated_at": _TIME,
        "timeouts": None,
    }
