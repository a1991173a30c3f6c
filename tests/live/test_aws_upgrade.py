"""From Amazon Linux 2 to 2023, and from one version of Kubernetes to the next."""

import base64
import json

import boto3
import pytest

pytestmark = [pytest.mark.live, pytest.mark.full]

CLUSTER = {"clusterName": "demo-dev"}


@pytest.fixture
def eks(platform):
    return boto3.client("eks", region_name=platform.settings["amazon_web_services"]["region"])


def groups(eks, field):
    names = eks.list_nodegroups(**CLUSTER)["nodegroups"]
    return {eks.describe_nodegroup(**CLUSTER, nodegroupName=it)["nodegroup"][field] for it in names}


def autoscaler_values(core):
    stored = core.read_namespaced_secret("cluster-autoscaler-placeholder-values", "dev").data
    return json.loads(base64.b64decode(stored["values.json"]))


def test_neither_the_autoscalers_sizes_nor_a_forced_upgrade_are_drift(platform, eks):
    size = {"minSize": 0, "maxSize": 5, "desiredSize": 3}
    eks.update_nodegroup_config(**CLUSTER, nodegroupName="user", scalingConfig=size)
    eks.update_cluster_version(name="demo-dev", version="1.33")

    done = platform.run("repot", "drift", "--json")

    assert json.loads(done.stdout)["drift"] == []
    assert "runs Kubernetes 1.33, and stays on it" in done.stderr


def test_nodes_come_before_kubernetes_and_are_replaced_only_with_consent(
    platform, eks, core, users_server
):
    assert "step nodes before" in platform.run("repot", "upgrade", "kubernetes", status=3).stderr
    refused = platform.json("upgrade", "nodes", "--yes", status=3)
    assert groups(eks, "amiType") == {"AL2_x86_64"}

    platform.run(
        "repot",
        "upgrade",
        "--yes",
        *(f"--allow-outage={it['label']}" for it in refused["refusals"]),
    )

    assert groups(eks, "amiType") == {"AL2023_x86_64_STANDARD"}
    assert (
        "eks.amazonaws.com/role-arn"
        in autoscaler_values(core)["rbac"]["serviceAccount"]["annotations"]
    )


@pytest.mark.parametrize("version", ["1.33", "1.34"], ids=["catching up", "the next"])
def test_add_ons_autoscaler_and_nodes_follow_the_control_plane(platform, eks, core, version):
    platform.run("repot", "upgrade", "kubernetes", "--yes", "--skip-backup")

    names = eks.list_addons(**CLUSTER)["addons"]
    addons = {
        it: eks.describe_addon(**CLUSTER, addonName=it)["addon"]["addonVersion"] for it in names
    }
    assert platform.settings["amazon_web_services"]["kubernetes_version"] == version
    assert {
        eks.describe_cluster(name="demo-dev")["cluster"]["version"],
        *groups(eks, "version"),
    } == {version}
    assert {name: it.rpartition(".")[2] for name, it in addons.items()} == dict.fromkeys(
        ("aws-ebs-csi-driver", "coredns", "kube-proxy"), version[2:]
    )
    assert autoscaler_values(core)["image"]["tag"] == f"v{version}.0"


def test_next_plan_is_empty_and_only_keycloak_is_left(platform):
    assert platform.json("plan")["steps"] == []
    assert [each["name"] for each in platform.json("upgrade", "--list")["steps"]] == ["keycloak"]
