from types import SimpleNamespace

import boto3
import botocore.session
import pytest
from botocore.stub import Stubber

from repot.clouds.aws import orphans as aws_orphans
from repot.config import load_config
from repot.errors import RefusedError, RepotError
from tests.guard.states import resource, state

OURS = "https://ours.eks.amazonaws.com"
STATE = state(resource("aws:eks/cluster:Cluster", "cluster", id="c", outputs={"endpoint": OURS}))


@pytest.fixture
def eks(monkeypatch):
    keys = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing"}
    client = botocore.session.get_session().create_client("eks", "us-west-2", **keys)
    session = SimpleNamespace(client=lambda service, config: client)
    monkeypatch.setattr(boto3, "Session", lambda region_name: session)
    with Stubber(client) as stub:
        yield stub


@pytest.fixture
def exists(write_config):
    return lambda: aws_orphans.cluster_exists(load_config(write_config("aws", {})), STATE)


def test_cluster_is_gone_only_when_aws_says_so(eks, exists):
    for status in ("ACTIVE", "DELETING"):
        eks.add_response("describe_cluster", {"cluster": {"status": status, "endpoint": OURS}})
    for code in ("ResourceNotFoundException", "AccessDeniedException"):
        eks.add_client_error("describe_cluster", code)

    assert [exists(), exists(), exists()] == [True, False, False]
    with pytest.raises(RepotError, match="AccessDeniedException"):
        exists()


def test_another_cluster_of_the_same_name_is_refused(eks, exists):
    eks.add_response("describe_cluster", {"cluster": {"status": "ACTIVE", "endpoint": "https://x"}})

    with pytest.raises(RefusedError, match="is not this deployment's"):
        exists()
