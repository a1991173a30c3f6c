"""The AWS components, as the stacks declare them from a config."""

import json
import os
import runpy

import pytest
from ruamel.yaml import YAML

from repot.components.cluster.aws import ApiAccess, AwsCluster, AwsClusterArgs, NewNetwork
from repot.components.cluster.aws.nodes import NodeGroupSpec
from repot.engine.fork_server import preload
from repot.engine.recorder import record
from repot.engine.replay import planned_text
from repot.model.clouds.aws_quirks import AwsQuirks
from repot.model.nodes import NODE_COUNTS_VARIABLE
from repot.model.outputs import PLANNED_VARIABLE
from tests import support
from tests.components.aws.declared import BLOCK, GROUPS, IAM, UNUSUAL, OnAws
from tests.components.conftest import site_of
from tests.support import OLDEST, edited


@pytest.fixture(scope="package")
def replay(tmp_path_factory):
    preload(
        f"pulumi_aws.{service}"
        for service in ("autoscaling", "ec2", "ecr", "efs", "eks", "iam", "resourcegroups")
    )

    def run(stage, changes, cluster=None, counts=None):
        path, yaml = tmp_path_factory.mktemp("aws") / "nebari-config.yaml", YAML(typ="safe")
        yaml.dump(edited(support.example("aws"), OLDEST | changes), path)
        outputs = dict.fromkeys(("cluster", "addons"), cluster.exports) if cluster else {}

        def program():
            os.environ[PLANNED_VARIABLE] = planned_text(outputs, None)
            os.environ[NODE_COUNTS_VARIABLE] = json.dumps(counts or {})
            os.environ |= {"AWS_PROFILE": "mine", "AWS_REGION": "eu-west-1"}
            runpy.run_module("repot.stacks", run_name="__main__")

        return record(program, f"test.{stage}", {"config": str(path)}, OnAws())

    return run


@pytest.fixture(scope="package")
def usual(replay):
    return replay("cluster", {f"{BLOCK}.node_groups": GROUPS})


@pytest.fixture(scope="package")
def unusual(replay):
    return replay("cluster", UNUSUAL, counts={"general": 0, "user": 4, "worker": 7})


@pytest.fixture(scope="package")
def from_args(replay):
    """The component used directly, with what no config key sets."""
    args = AwsClusterArgs(
        site=site_of("2025.10"),
        project="demo",
        region="us-west-2",
        kubernetes_version="1.32",
        network=NewNetwork(zones=[f"us-west-2{letter}" for letter in "abcde"]),
        node_groups={"general": NodeGroupSpec(instance_types=["m5.large"], ami_type="CUSTOM")},
        access=ApiAccess(
            admins=[f"{IAM}:role/sso/Admin", f"{IAM}:user/Admin"], creator=f"{IAM}:role/Admin"
        ),
        nebari=AwsQuirks(autoscaling_policy_name="policy-20240101"),
    )
    return record(lambda: AwsCluster("cluster", args), answers=OnAws())
