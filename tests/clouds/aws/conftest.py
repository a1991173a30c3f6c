from types import SimpleNamespace

import boto3
import botocore.session
import pytest
from botocore.stub import Stubber

from repot.config import load_config


@pytest.fixture(scope="module")
def clients():
    session = botocore.session.get_session()
    keys = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing"}
    services = ("ec2", "eks", "iam", "kms", "s3", "sts")
    return {name: session.create_client(name, "us-west-2", **keys) for name in services}


@pytest.fixture
def cloud(clients, monkeypatch):
    """A stubber for each service. Any call that a test has not queued fails."""
    session = SimpleNamespace(client=lambda service, config: clients[service])
    monkeypatch.setattr(boto3, "Session", lambda region_name: session)
    stubs = {name: Stubber(client) for name, client in clients.items()}
    for stub in stubs.values():
        stub.activate()
    yield SimpleNamespace(**stubs)
    for stub in stubs.values():
        stub.deactivate()
    for stub in stubs.values():
        stub.assert_no_pending_responses()


@pytest.fixture
def config_with(write_config):
    return lambda changes: load_config(write_config("aws", changes))


@pytest.fixture
def config(config_with):
    return config_with({})
