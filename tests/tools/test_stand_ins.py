"""The sandbox's stand-ins, with no server running."""

import json
from pathlib import Path
from unittest.mock import Mock

import pytest

from tools.sandbox.emulator.eks import Eks
from tools.sandbox.emulator.records import InUse, NotFound, Refusal
from tools.sandbox.keycloak.admin import ORIGIN
from tools.sandbox.keycloak.job import localise
from tools.sandbox.kubelet import pod_status
from tools.sandbox.repositories import Repositories

GROUPS = ["clusters", "c", "node-groups"]
ENTRIES = ["clusters", "c", "access-entries"]


@pytest.fixture
def eks():
    effects = Mock(**{"add_security_group.return_value": {"clusterSecurityGroupId": "sg-1"}})
    eks = Eks("us-west-2", b"authority", effects)
    eks.answer("POST", ["clusters"], {"name": "c", "resourcesVpcConfig": {"subnetIds": ["s"]}})
    scaling = {"minSize": 0, "desiredSize": 0, "maxSize": 1}
    eks.answer("POST", GROUPS, {"nodegroupName": "g", "subnets": ["s"], "scalingConfig": scaling})
    return eks


def set_mode(eks, mode):
    change = {"accessConfig": {"authenticationMode": mode}}
    eks.answer("POST", ["clusters", "c", "update-config"], change)


def test_a_cluster_goes_only_after_its_node_groups(eks):
    with pytest.raises(InUse):
        eks.answer("DELETE", ["clusters", "c"], {})

    eks.answer("DELETE", [*GROUPS, "g"], {})
    eks.answer("DELETE", ["clusters", "c"], {})

    with pytest.raises(NotFound):
        eks.answer("GET", ["clusters", "c"], {})


def test_access_entries_need_a_mode_that_cannot_be_undone(eks):
    with pytest.raises(Refusal, match="authentication mode must be"):
        eks.answer("POST", ENTRIES, {"principalArn": "p"})

    set_mode(eks, "API_AND_CONFIG_MAP")
    eks.answer("POST", ENTRIES, {"principalArn": "p"})

    assert eks.answer("GET", ENTRIES, {}) == {"accessEntries": ["p"]}
    with pytest.raises(Refusal, match="Unsupported"):
        set_mode(eks, "CONFIG_MAP")


def test_a_repeated_request_gets_its_first_answer_and_a_new_one_is_refused(eks):
    addons, request = ["clusters", "c", "addons"], {"addonName": "coredns"}
    first = eks.answer("POST", addons, request | {"clientRequestToken": "one"})

    assert eks.answer("POST", addons, request | {"clientRequestToken": "one"}) == first
    with pytest.raises(InUse):
        eks.answer("POST", addons, request | {"clientRequestToken": "two"})


def test_a_minimum_above_the_desired_size_is_refused(eks):
    with pytest.raises(Refusal, match="Minimum capacity 1"):
        eks.answer("POST", [*GROUPS, "g", "update-config"], {"scalingConfig": {"minSize": 1}})


def test_one_repository_holds_several_versions_of_a_chart():
    repositories = Repositories()
    for version in ("1.0.0", "2.0.0", "1.0.0"):
        repositories.publish("https://charts.example.com/stable/", "loki", version)

    index = json.loads(repositories.answer("charts.example.com", "/stable/index.yaml").body)

    assert sorted(entry["version"] for entry in index["entries"]["loki"]) == ["1.0.0", "2.0.0"]
    assert repositories.answer("charts.example.com", "/stable/loki-2.0.0.tgz")
    assert repositories.answer("charts.example.com", "/stable/loki-3.0.0.tgz") is None


@pytest.mark.parametrize(
    ("owner", "status", "phase"),
    [("ReplicaSet", 0, "Running"), ("Job", 0, "Succeeded"), ("Job", 3, "Failed")],
)
def test_only_a_jobs_pod_finishes(owner, status, phase):
    pod = {"metadata": {"ownerReferences": [{"kind": owner}]}, "spec": {"containers": []}}

    assert pod_status(pod, status, 0)["phase"] == phase


def test_a_job_is_expanded_as_kubernetes_would_and_made_local():
    container = {
        "command": ["sh", "-c", "/opt/keycloak/bin/kcadm.sh $(URL) $(mktemp) $$"],
        "env": [
            {"name": "URL", "value": "http://keycloak-keycloakx-http.dev:80/auth"},
            {"name": "WRONG", "value": "http://keycloak-keycloakx-http.other:80/auth"},
            {"name": "SECRET", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}},
        ],
    }

    command, variables = localise(container, "dev", {"s": {"k": "a$$b"}}.get, Path("/kc"))

    assert command[2] == f"/kc/bin/kcadm.sh {ORIGIN}/auth $(mktemp) $"
    assert variables["WRONG"] == "http://keycloak-keycloakx-http.other:80/auth"
    assert variables["SECRET"] == "a$$b"
