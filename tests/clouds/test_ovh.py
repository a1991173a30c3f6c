"""The driver's part of OVHcloud, against loopback fakes of its API and its Object Storage."""

import json
import re

import ovh as sdk
import pytest

from repot.clients import wait
from repot.clouds.ovh import orphans as ovh_leftovers
from repot.clouds.ovh.cloud import OvhCloud
from repot.clouds.registry import search_for
from repot.clouds.s3_services import bucket_url
from repot.commands.recover.discovery import seed
from repot.config import load_config
from repot.errors import RefusedError, RepotError
from repot.model.clouds.ovh import CLUSTER, NODE_POOL
from repot.model.nodes import GROUP_LABEL
from repot.model.properties import map_secrets, reveal
from repot.state.stack_state import StackState
from tests.clouds.findings import errors
from tests.clouds.small_fakes import JsonApi, s3_service, serving
from tests.support import EXAMPLES

ovh = OvhCloud()

PROJECT = "0123456789abcdef0123456789abcdef"
ROOT = f"/cloud/project/{PROJECT}"
BALANCERS = f"{ROOT}/region/GRA11/loadbalancing/loadbalancer"
NETWORK, SUBNET = (f"{digit * 8}-0000-4000-8000-{'0' * 12}" for digit in "ab")
KEYS = ("OVH_APPLICATION_KEY", "OVH_APPLICATION_SECRET", "OVH_CONSUMER_KEY")
URL = "abc123.c1.gra11.k8s.example.com"
STATE = StackState({"urn": {"type": CLUSTER, "custom": True, "id": "c1", "outputs": {"url": URL}}})
DEPLOYED = {"details": {"plan": "free"}}


def cluster(id_="c1", name="demo-dev", **more):
    usual = {"region": "GRA11", "status": "READY", "version": "1.32.3-1", "url": URL}
    return {"id": id_, "name": name} | usual | more


def having(api, *clusters):
    api.routes[f"GET {ROOT}/kube"] = [each["id"] for each in clusters]
    api.routes |= {f"GET {ROOT}/kube/{each['id']}": each for each in clusters}


@pytest.fixture(scope="module")
def config():
    return load_config(EXAMPLES / "ovh.yaml")


@pytest.fixture(autouse=True)
def api(monkeypatch):
    labelled = {"template": {"metadata": {"labels": {GROUP_LABEL: "user"}}}}
    routes = {
        "GET /auth/time": 1_700_000_000,
        f"GET {ROOT}": {"project_id": PROJECT},
        f"GET {ROOT}/kube/c1/nodepool": [
            {"id": "p1", "name": "user-1", "status": "READY", "desiredNodes": 4} | labelled,
            {"id": "p2", "name": "by-hand", "status": "ERROR", "desiredNodes": 2, "template": None},
        ],
    }
    with serving(JsonApi(routes)) as api:
        monkeypatch.setattr(sdk.client, "ENDPOINTS", {"fake": api.url})
        monkeypatch.setattr(sdk.config, "CONFIG_PATH", [])
        monkeypatch.setenv("OVH_ENDPOINT", "fake")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in ("OVH_CLIENT_ID", "OVH_CLIENT_SECRET"):
            monkeypatch.delenv(name, raising=False)
        for name in KEYS:
            monkeypatch.setenv(name, "value-marker")
        having(api, cluster("c0", "other-dev", url="https://zzz999.example.com"), cluster())
        yield api


def test_credentials_may_come_from_the_sdks_file_with_no_variable(
    config, api, tmp_path, monkeypatch
):
    lines = [f"{name[4:].lower()}=from-file" for name in KEYS]
    (tmp_path / "ovh.conf").write_text("\n".join(["[default]", "endpoint=fake", "[fake]", *lines]))
    monkeypatch.setattr(sdk.config, "CONFIG_PATH", [str(tmp_path / "ovh.conf")])
    for name in ("OVH_ENDPOINT", *KEYS):
        monkeypatch.delenv(name)

    assert ovh.target(config) == {"OVHcloud project": PROJECT}
    assert api.headers["X-Ovh-Consumer"] == "from-file"


@pytest.mark.parametrize("missing", ["OVH_ENDPOINT", *KEYS])
def test_missing_credential_is_named_and_no_value_shown(config, monkeypatch, missing):
    monkeypatch.delenv(missing)

    with pytest.raises(RepotError, match=missing) as error:
        ovh.target(config)

    assert "marker" not in str(error.value)


@pytest.mark.parametrize("status", [403, 404, 500])
def test_refusal_is_not_taken_for_an_absent_cluster_or_quoted(config, api, status):
    api.routes[f"GET {ROOT}/kube"] = status

    with pytest.raises(RepotError, match=f"refused GET .*/kube \\({status}") as error:
        ovh_leftovers.cluster_exists(config, STATE)

    assert "marker" not in str(error.value)


def test_program_is_told_each_groups_size(config):
    assert json.loads(ovh.live_environment(config)["REPOT_NODE_COUNTS"]) == {"user": 4}


def test_private_network_is_checked_before_anything_is_made(api, write_config):
    def check(**network):
        edits = {"ovh.private_network": {"id": NETWORK, **network}}
        ovh.require_unchanged(load_config(write_config("ovh", edits)), {})

    with pytest.raises(RepotError, match=r"private_network\.id` names no network"):
        check()
    api.routes[f"GET {ROOT}/region/GRA11/network/{NETWORK}/subnet"] = [{"id": SUBNET}]
    with pytest.raises(RepotError, match=f"load_balancers_subnet_id` is not.*{SUBNET}"):
        check(nodes_subnet_id=SUBNET, load_balancers_subnet_id=NETWORK)
    check(nodes_subnet_id=SUBNET)


def test_changes_that_would_fail_midway_are_refused_by_name(write_config):
    def check(key, value):
        ovh.require_unchanged(load_config(write_config("ovh", {f"ovh.{key}": value})), DEPLOYED)

    check("kubernetes_version", "1.31")
    check("kubernetes_version", "1.33")
    with pytest.raises(RefusedError, match=r"`ovh\.plan`"):
        check("plan", "standard")


def test_upgrade_goes_only_where_ovhcloud_lets_this_cluster_go(config, api):
    assert ovh.upgrade_version(config) is None
    having(api, cluster(nextUpgradeVersions=["1.33"]))

    assert ovh.upgrade_version(config) == "1.33"


def test_unavailable_flavor_and_low_quota_are_found_together(config, api):
    flavors = [
        {"name": "b3-32", "vCPUs": 8, "ram": 32, "gpus": 0, "state": "available"},
        {"name": "b3-16", "vCPUs": 4, "ram": 16, "gpus": 0, "state": "unavailable"},
    ]
    used = {"maxCores": 10, "usedCores": 4, "maxInstances": 9, "usedInstances": 1}
    api.routes[f"GET {ROOT}/capabilities/kube/flavors"] = flavors
    api.routes[f"GET {ROOT}/quota"] = [{"region": "GRA11", "instance": used}]

    assert errors(ovh.preflight(config).of_new_cluster()).keys() == {
        "node_groups.general",
        "node_groups.user.instance",
        "node_groups.worker.instance",
    }


def test_cluster_is_known_by_its_id(config, api):
    assert ovh_leftovers.cluster_exists(config, STATE)
    assert "demo-dev in GRA11" in ovh.existing_cluster(config)
    having(api, cluster(status="DELETING"), cluster("c2", region="SBG5"))
    assert not ovh_leftovers.cluster_exists(config, STATE)
    assert ovh.existing_cluster(config) is None
    having(api, cluster("c2"))
    with pytest.raises(RefusedError, match="not this deployment's"):
        ovh_leftovers.cluster_exists(config, STATE)


def test_only_the_clusters_load_balancers_are_deleted_and_disks_only_listed(config, api):
    owners = {"ours": "abc123", "busy": "abc123", "others": "zzz999", "orphan": "abc1234"}
    api.routes |= {
        f"GET {BALANCERS}": [
            {"id": k, "name": f"kube_service_{v}_dev_a"} for k, v in owners.items()
        ],
        f"GET {ROOT}/region/GRA11/volume": [
            {"id": "plain", "name": None},
            *({"id": k, "name": f"ovh-managed-kubernetes-{v}-pvc-1"} for k, v in owners.items()),
        ],
        **{f"GET {BALANCERS}/{each}": {"provisioningStatus": "active"} for each in owners},
        f"GET {BALANCERS}/busy": {"provisioningStatus": "deleting"},
    }

    ovh_leftovers.delete_load_balancers(config, STATE)

    assert [each.id for each in ovh_leftovers.disks(config)] == ["ours", "busy", "orphan"]
    assert [it for it in api.calls if not it.startswith("GET")] == [f"DELETE {BALANCERS}/ours"]
    assert ovh_leftovers.load_balancers(config, StackState()) == []


def test_crashed_creation_is_found_with_its_key_kept_secret(config, api, monkeypatch):
    having(api, cluster(status="INSTALLING"))
    monkeypatch.setattr(wait, "pause", lambda seconds: having(api, cluster()))
    kubeconfig = {
        "clusters": [{"cluster": {"server": f"https://{URL}", "certificate-authority-data": "CA"}}],
        "users": [{"user": {"client-certificate-data": "CERT", "client-key-data": "key-marker"}}],
    }
    api.routes[f"POST {ROOT}/kube/c1/kubeconfig"] = {"content": json.dumps(kubeconfig)}
    search, ours = search_for("ovh", config, {}), {"name": "demo-dev", "region": "GRA11"}

    entry = seed(CLUSTER, ours, search.find(CLUSTER, ours), ("kubeconfig", "kubeconfigAttributes"))

    assert entry["id"] == "c1"
    assert reveal(entry["outputs"])["kubeconfigAttributes"][0]["clientKey"] == "key-marker"
    assert "key-marker" not in json.dumps(map_secrets(entry, lambda marked: None))
    assert search.find(NODE_POOL, {"kubeId": "c1", "name": "user-1"}).id == "p1"
    assert search.find(NODE_POOL, {"kubeId": "c1", "name": "user-2"}) is None
    with pytest.raises(RepotError, match="by-hand as failed"):
        search.find(NODE_POOL, {"kubeId": "c1", "name": "by-hand"})


def test_two_clusters_of_one_name_are_not_chosen_between(config, api):
    having(api, cluster(), cluster("c2"))

    with pytest.raises(RepotError, match="c1 and c2"):
        search_for("ovh", config, {}).find(CLUSTER, {"name": "demo-dev", "region": "GRA11"})


@pytest.mark.parametrize(
    ("region", "host"),
    [
        ("GRA11", "s3.gra.io.cloud.ovh.net"),
        ("EU-WEST-PAR", "s3.eu-west-par.io.cloud.ovh.net"),
        ("US-EAST-VA-1", "s3.us-east-va.io.cloud.ovh.us"),
    ],
)
def test_state_is_in_the_regions_object_storage(write_config, region, host):
    edits = {"ovh.region": region, "project_name": "My_Lab", "namespace": "a" * 63}

    url = ovh.default_state_url(load_config(write_config("ovh", edits)))

    assert re.match(rf"s3://repot-state-my-lab-[a-z0-9-]{{1,44}}\?endpoint=https://{host}&", url)


def test_store_that_was_cut_short_is_finished_encrypted_and_versioned(
    config, tmp_path, monkeypatch
):
    with s3_service(monkeypatch, tmp_path) as service:
        url = bucket_url("state", service.url, "gra")
        monkeypatch.setattr(ovh, "default_state_url", lambda config: url)
        service.buckets["state"] = {"kept": b"as it is"}

        ovh.create_state_store(config)

    assert service.writes == [("PUT", "/state", "encryption"), ("PUT", "/state", "versioning")]
    assert b"AES256" in service.settings["state"]["encryption"]


def test_import_points_to_the_provider_that_nebari_had(config):
    with pytest.raises(RepotError, match="provider: existing"):
        ovh.nebari_states(config)
