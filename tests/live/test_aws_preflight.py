"""The first plan asks the emulated AWS account what it would refuse, and makes nothing."""

import boto3
import pytest

from tests.live.checkout import Checkout
from tests.support import REMOVED
from tools.sandbox.aws import change_account

pytestmark = [pytest.mark.live, pytest.mark.full]

BLOCK = "amazon_web_services"
GROUPS = {
    "general": {"instance": "m5.2xlarge", "min_nodes": 1},
    "user": {"instance": "m5.xlarge", "max_nodes": 5},
    "worker": {"instance": "m5.xlarge"},
}


@pytest.fixture
def checkout(tmp_path):
    settings = {"project_name": "trial", "nebari_version": "2026.3.1"}
    yield Checkout(tmp_path, settings | {f"{BLOCK}.node_groups": GROUPS})
    change_account()


def sign_in_as_user(checkout):
    """IAM can say what a user may do, and the emulator's usual caller is not one."""
    iam = boto3.client("iam")
    iam.create_user(UserName="operator")
    key = iam.create_access_key(UserName="operator")["AccessKey"]
    checkout.environment = {
        "AWS_ACCESS_KEY_ID": key["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": key["SecretAccessKey"],
    }


def test_every_problem_is_listed_with_its_key_and_nothing_is_created(checkout):
    sign_in_as_user(checkout)
    change_account(quotas={"L-1216C47A": 10}, denied=["s3:CreateBucket"])
    checkout.edit(
        {f"{BLOCK}.kubernetes_version": "1.27", f"{BLOCK}.node_groups.worker.instance": "m5.2xlarg"}
    )

    for command in (["plan"], ["deploy", "--yes"]):
        said = " ".join(checkout.run("repot", *command, status=1).stderr.split())
        assert f"{BLOCK}.kubernetes_version: is not offered here" in said
        assert f"{BLOCK}.node_groups.worker.instance: has m5.2xlarg" in said
        assert "did you mean m5.2xlarge?" in said
        assert f"{BLOCK}.node_groups.user: cannot start" in said
        assert "lacks s3:CreateBucket" in said

    assert [each.name for each in checkout.folder.glob("[!.]*")] == ["nebari-config.yaml"]
    assert "trial" not in str(boto3.client("s3").list_buckets()["Buckets"])
    assert "trial-dev" not in boto3.client("eks").list_clusters()["clusters"]


def test_denied_call_and_extended_support_only_warn(checkout):
    change_account(denied=["servicequotas:GetServiceQuota"])

    said = " ".join(checkout.run("repot", "plan", "--only", "cluster").stderr.split())

    assert "repot could not check the quotas" in said
    assert "whose extended support costs extra" in said


def test_version_that_is_left_out_is_the_newest_known_one_in_standard_support(checkout):
    checkout.edit({f"{BLOCK}.kubernetes_version": REMOVED})

    checkout.json("prepare")

    assert checkout.json("config")[BLOCK]["kubernetes_version"] == "1.36"
    rendered = checkout.json("render")["resources"]
    (chart,) = (
        it["inputs"] for it in rendered if it["inputs"].get("chart") == "cluster-autoscaler"
    )
    assert (chart["version"], chart["values"]["image"]["tag"]) == ("9.59.0", "v1.36.1")
