from unittest.mock import Mock

import boto3
import pytest
from botocore import exceptions

from repot.clouds.aws.cloud import AwsCloud
from repot.errors import RepotError

aws = AwsCloud()


def test_a_refusal_names_the_call_and_the_reason(cloud, config):
    cloud.eks.add_client_error("describe_cluster", "AccessDeniedException", "Not for you.")

    with pytest.raises(RepotError, match=r"DescribeCluster \(AccessDeniedException\). Not for you"):
        aws.existing_cluster(config)


@pytest.mark.parametrize(
    "code", ["ExpiredToken", "InvalidClientTokenId", "InvalidSignatureException", "AuthFailure"]
)
def test_rejected_credentials_are_not_repeated(cloud, config, code):
    cloud.sts.add_client_error("get_caller_identity", code, "x-amz-security-token:MARKER")

    with pytest.raises(RepotError, match=code) as raised:
        aws.principal(config)

    assert "MARKER" not in str(raised.value)


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (exceptions.NoCredentialsError(), "No AWS credentials"),
        (exceptions.ProfileNotFound(profile="lab"), r"profile \(lab\)"),
        (exceptions.PartialCredentialsError(provider="env", cred_var="AWS_KEY"), "AWS_KEY"),
        (exceptions.UnauthorizedSSOTokenError(), "aws sso login"),
        (exceptions.EndpointConnectionError(endpoint_url="https://sts"), "https://sts"),
        (exceptions.CredentialRetrievalError(provider="x", error_msg="MARKER"), "Retrieval"),
        (exceptions.HTTPClientError(error="Invalid header value MARKER"), "HTTPClientError"),
    ],
)
def test_a_failure_names_its_cause_and_no_credential(config, monkeypatch, error, cause):
    def fail(region_name):
        raise error

    monkeypatch.setattr(boto3, "Session", fail)

    with pytest.raises(RepotError, match=cause) as raised:
        aws.principal(config)

    assert "MARKER" not in str(raised.value)
    assert raised.value.__suppress_context__


def offer_coredns(cloud):
    usual = {"addonVersion": "v1.12.0", "compatibilities": [{"defaultVersion": True}]}
    cloud.eks.add_response("list_addons", {"addons": ["coredns"]})
    cloud.eks.add_response("describe_addon_versions", {"addons": [{"addonVersions": [usual]}]})
    cloud.eks.add_response("list_addons", {"addons": ["coredns"]})


def test_a_wait_that_ends_badly_names_the_status_and_not_the_credentials(cloud, config):
    offer_coredns(cloud)
    cloud.eks.add_response("describe_addon", {"addon": {"status": "DEGRADED"}})

    with pytest.raises(RepotError, match=r"AWS did not finish.*DEGRADED"):
        list(aws.separate_upgrades(config).upgrade_addons("1.33", Mock()))


def test_credentials_that_expire_during_a_wait_are_not_repeated(cloud, config):
    offer_coredns(cloud)
    cloud.eks.add_client_error("describe_addon", "ExpiredToken", "MARKER")

    with pytest.raises(RepotError, match="ExpiredToken") as raised:
        list(aws.separate_upgrades(config).upgrade_addons("1.33", Mock()))

    assert "MARKER" not in str(raised.value)
