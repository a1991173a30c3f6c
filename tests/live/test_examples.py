"""The programs in `examples/` deploy, with Pulumi alone."""

import json
import os
import sys

import boto3
import pytest

from tests.live.example import Example

pytestmark = [pytest.mark.live, pytest.mark.full]


@pytest.fixture
def example(tmp_path):
    return lambda name: Example(tmp_path, name)


def test_file_system_is_mounted_in_the_network_of_the_cluster(example):
    program = example("eks_and_efs")

    outputs = program.deploy("aws:region", "us-west-2")

    cluster = boto3.client("eks").describe_cluster(name="lab-dev")["cluster"]
    system = outputs["nfs_server"].partition(".")[0]
    targets = boto3.client("efs").describe_mount_targets(FileSystemId=system)["MountTargets"]
    assert {it["SubnetId"] for it in targets} == set(cluster["resourcesVpcConfig"]["subnetIds"])
    assert (
        json.loads(outputs["kubeconfig"])["clusters"][0]["cluster"]["server"] == cluster["endpoint"]
    )
    assert outputs["node_role"].endswith(":role/lab-dev-eks-node-group-role")
    program.destroy()


def test_script_deploys_six_stacks_with_the_automation_api(example, core):
    domain = os.environ["SANDBOX_DOMAIN"]

    done = example("six_stacks").run(sys.executable, "six_stacks.py", "us-west-2", domain)

    assert f"https://{domain}/conda-store/" in done.stdout
    volume = core.read_persistent_volume("jupyterhub-lab-share")
    assert ".efs." in volume.spec.nfs.server
    assert core.read_namespaced_secret("jupyterhub-lab-placeholder-values", "lab")
