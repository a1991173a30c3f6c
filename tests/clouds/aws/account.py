"""The account and the deployment that the stubbed calls are about."""

from tests.support import REMOVED

ACCOUNT = "123456789012"
BLOCK = "amazon_web_services"
BUCKET = f"repot-state-demo-dev-{ACCOUNT}"
OURS = {"Bucket": BUCKET, "ExpectedBucketOwner": ACCOUNT}
ALIAS = "alias/repot-demo-dev"
ENABLED = {"KeyMetadata": {"KeyId": "new", "KeyState": "Enabled"}}
UNSET = {f"{BLOCK}.availability_zones": REMOVED, f"{BLOCK}.kubernetes_version": REMOVED}


def sign_in(cloud, arn=f"arn:aws:iam::{ACCOUNT}:user/ada"):
    cloud.sts.add_response("get_caller_identity", {"Account": ACCOUNT, "Arn": arn})
