"""A second, small deployment on AWS, whose EKS cluster is deleted by hand.

It leaves its objects in the sandbox's API server, so nothing can be deployed after it.
"""

import json

import boto3
import pytest

from repot.model.stages import STAGES
from tests.live.account import disks, left_on_aws, load_balancers
from tests.live.checkout import Checkout

pytestmark = [pytest.mark.live, pytest.mark.full]

CLUSTER = "small-dev"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    checkout = Checkout(tmp_path_factory.mktemp("small"), {"project_name": "small"})
    stages = ("cluster", "addons", "ingress", "storage")
    checkout.json("deploy", "--yes", *(word for each in stages for word in ("--only", each)))
    return checkout


def test_cluster_that_the_cloud_still_has_is_not_taken_for_gone(small):
    done = small.run("repot", "destroy", "--yes", "--delete-data", "--cluster-gone", status=3)

    assert "still there" in done.stderr


def test_file_system_and_network_are_kept_and_then_destroyed_without_the_cluster(small):
    eks = boto3.client("eks")
    for name in eks.list_nodegroups(clusterName=CLUSTER)["nodegroups"]:
        eks.delete_nodegroup(clusterName=CLUSTER, nodegroupName=name)
    network = eks.delete_cluster(name=CLUSTER)["cluster"]["resourcesVpcConfig"]["vpcId"]
    (balancer,) = load_balancers()
    ec2 = boto3.client("ec2")
    (nodes, *_) = ec2.describe_security_groups(Filters=[{"Name": "vpc-id", "Values": [network]}])[
        "SecurityGroups"
    ]
    rule = {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": balancer["SecurityGroups"][0]}]}
    ec2.authorize_security_group_ingress(GroupId=nodes["GroupId"], IpPermissions=[rule])

    kept = small.json("destroy", "--yes", "--keep-data")["kept"]

    (system,) = boto3.client("efs").describe_file_systems()["FileSystems"]
    assert {system["FileSystemId"], network} < {each["id"] for each in kept}
    assert "cluster" not in {each["kind"] for each in kept}
    assert load_balancers() == []

    kept = small.json("destroy", "--yes", "--delete-data")["kept"]

    (disk,) = (each["id"] for each in kept if each["kind"] == "disk")
    assert disk in disks()
    assert left_on_aws() == disks()
    listed = small.pulumi("stack", "ls", "--json").stdout
    assert [each.get("resourceCount", 0) for each in json.loads(listed)] == [0] * len(STAGES)
