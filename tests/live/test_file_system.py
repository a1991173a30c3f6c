"""The file system under the home directories, on AWS, goes with consent and without a hang."""

import boto3
import pytest
from kubernetes import client

from tests.live.workloads import consent, eventually, pods_mounting, start_reader, start_user_pod

pytestmark = [pytest.mark.live, pytest.mark.full]

HOME = "jupyterhub-dev-share"


def file_system():
    (found,) = boto3.client("efs").describe_file_systems()["FileSystems"]
    return found["FileSystemId"]


def running_on_home(core):
    pods = pods_mounting(core, HOME)
    return {pod.metadata.uid: pod.metadata.name for pod in pods if pod.status.phase == "Running"}


def deploy_with_consent(platform):
    refused = platform.json("deploy", "--yes", "--only", "storage", status=3)
    platform.json("deploy", "--yes", "--only", "storage", *consent(refused))
    return {(each["label"], each["fate"]) for each in refused["refusals"]}


def assert_home_is_on_the_file_system(core):
    claim = core.read_namespaced_persistent_volume_claim(HOME, "dev")
    assert (claim.status.phase, claim.spec.volume_name) == ("Bound", HOME)
    assert core.read_persistent_volume(HOME).spec.nfs.server.startswith(file_system())
    assert eventually(lambda: any("reader" in name for name in running_on_home(core).values()))


def test_replaced_file_system_takes_its_volume_and_claim_along_while_pods_mount_them(
    platform, cluster, core
):
    apps = client.AppsV1Api(cluster)

    def generations():
        found = apps.list_namespaced_deployment("dev").items
        return {each.metadata.name: each.metadata.generation for each in found}

    start_reader(cluster, core, HOME)
    start_user_pod(core, "jupyter-writer", HOME)
    old, mounting, untouched = file_system(), running_on_home(core), generations()
    assert any("reader" in name for name in mounting.values())
    platform.edit({"patches": {"storage": {"FileSystem/efs": {"creationToken": "another"}}}})

    refused = deploy_with_consent(platform)

    assert refused == {("efs", "replaced"), ("home", "replaced")}
    assert file_system() != old
    assert_home_is_on_the_file_system(core)
    assert not running_on_home(core).keys() & mounting.keys()
    assert generations() == untouched  # So no later stack has drifted, or has a new manager.


def test_file_system_deleted_by_hand_is_made_again_only_with_consent(platform, core):
    efs, old = boto3.client("efs"), file_system()
    for each in efs.describe_mount_targets(FileSystemId=old)["MountTargets"]:
        efs.delete_mount_target(MountTargetId=each["MountTargetId"])
    efs.delete_file_system(FileSystemId=old)

    refused = deploy_with_consent(platform)

    assert ("efs", "missing") in refused
    assert_home_is_on_the_file_system(core)
    assert platform.json("plan", "--only", "storage")["steps"] == []
