"""network-config-analyzer judges the rendered NetworkPolicies."""

import json
import re
from ipaddress import ip_address

import pytest
from ruamel.yaml import YAML

from tests.security.rendered import PROVIDERS, platform_objects
from tools.scanners import network_config_analyzer
from tools.toolchain.programs import run

pytestmark = pytest.mark.full

COMPONENT, INSTANCE = "app.kubernetes.io/component", "app.kubernetes.io/instance"
# The pods that charts and controllers make, with the labels that their sources give them.
OTHER_PODS = {
    "notebook": {"app": "jupyterhub", "component": "singleuser-server"},
    "scheduler": {COMPONENT: "dask-scheduler"},
    "worker": {COMPONENT: "dask-worker"},
    "other-worker": {COMPONENT: "dask-worker"},
    "workflow": {"workflows.argoproj.io/workflow": "job"},
    "hub": {"app": "jupyterhub", "component": "hub"},
    "proxy": {"app": "jupyterhub", "component": "proxy"},
    "keycloak": {INSTANCE: "keycloak"},
    "keycloak-database": {INSTANCE: "keycloak-postgres-standalone"},
    "conda-database": {INSTANCE: "nebari-conda-store-postgresql"},
    "redis": {INSTANCE: "nebari-conda-store-redis"},
    "minio": {INSTANCE: "nebari-conda-store-minio"},
    "loki": {INSTANCE: "nebari-loki"},
    "prometheus": {"app.kubernetes.io/name": "prometheus"},
}
TRAEFIK, GATEWAY = "nebari-traefik-ingress", "nebari-daskgateway-gateway"
BUILDS, CONDA_STORE = "nebari-conda-store-worker", "nebari-conda-store-server"
INTERNET, EFS, METADATA = "203.0.113.9", "10.10.0.77", "169.254.169.254"
USERS = ("notebook", "scheduler", "worker", "workflow")
NEEDED = {
    "notebook": [("hub", 8081), ("proxy", 8000), (GATEWAY, 8000), (CONDA_STORE, 5000)],
    "scheduler": [(GATEWAY, 8000), ("worker", 40000)],
    "worker": [("scheduler", 8786), ("other-worker", 40000)],
    "workflow": [(CONDA_STORE, 5000)],
    BUILDS: [("conda-database", 5432), ("redis", 6379), ("minio", 9000)],
}
NEVER = [
    *(("keycloak-database", 5432), ("keycloak", 8080), ("loki", 3100), ("prometheus", 9090)),
    *((TRAEFIK, 9000), ("scheduler", 8787), ("notebook", 8888), (METADATA, 80), (EFS, 2049)),
]
STORES = [("conda-database", 5432), ("redis", 6379), ("minio", 9000), (BUILDS, 2049)]


def judge(folder, objects, connections):
    """Return those of the connections that the policies allow."""
    pods = OTHER_PODS | {
        each["metadata"]["name"]: each["spec"]["template"]["metadata"]["labels"]
        for each in objects
        if each["kind"] == "Deployment"
    }
    manifests = [each for each in objects if each["kind"] == "NetworkPolicy"]
    for name, labels in pods.items():
        metadata = {"name": name, "namespace": "dev", "labels": labels}
        spec = {"containers": [{"name": "main", "image": "x"}]}
        manifests.append({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    YAML().dump_all(json.loads(json.dumps(manifests)), folder / "all.yaml")
    assert {end for *ends, _ in connections for end in ends} <= {*pods, INTERNET, EFS, METADATA}
    options = ("--resource_list", folder / "all.yaml", "--output_format", "txt_no_fw_rules")
    printed = run(network_config_analyzer(), "--connectivity", *options)
    allowed = re.findall(r"(?m)^dev/([\w-]+)\[Pod\] => (.+) : (.*)$", printed)
    return {each for each in connections if any(covers(line, *each) for line in allowed)}


def covers(line, source, target, port):
    """Return whether a line of the analyzer's map allows this TCP connection."""
    start, end, protocols = line
    if end[0].isdigit() and target[0].isdigit():
        is_there = within(ip_address(target), end, ip_address)
    else:
        is_there = end == f"dev/{target}[Pod]"
    tcp = ",".join(re.findall(r"protocols:TCP[^}]*dst_ports:([\d,-]+)", protocols))
    is_open = protocols == "All connections" or (tcp and within(port, tcp, int))
    return start == source and is_there and is_open


def within(value, ranges, kind):
    bounds = (each.split("-") for each in ranges.replace(" ", "").split(","))
    return any(kind(each[0]) <= value <= kind(each[-1]) for each in bounds)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_users_pods_reach_what_they_need_and_nothing_else(provider, write_config, tmp_path):
    objects = platform_objects(write_config(provider, {"nebari_version": "2026.3.1"}))
    nfs = [("nfs-server-nfs", 2049)] if provider != "aws" else []
    needed = {
        *((source, *target) for source, targets in NEEDED.items() for target in targets),
        *((source, INTERNET, 443) for source in NEEDED),
        *((source, TRAEFIK, 443) for source in USERS),
    }
    closed = {
        *((source, *target) for source in NEEDED for target in (*NEVER, *nfs)),
        *((source, *target) for source in USERS for target in STORES),
    }

    assert judge(tmp_path, objects, needed | closed) == needed


def test_private_network_opens_only_when_the_config_names_it(write_config, tmp_path):
    config = write_config(changes={"security.private_networks": ["10.10.0.0/24"]})
    asked = {("notebook", EFS, 5432), ("notebook", METADATA, 80)}

    assert judge(tmp_path, platform_objects(config), asked) == {("notebook", EFS, 5432)}
