"""How the driver signs in to Azure, and to the cluster."""

import base64
import json

import pytest
from azure.core.exceptions import ClientAuthenticationError

from repot.clouds.azure import login as azure_login
from repot.errors import RepotError
from tests.clouds.azure.fake import SUBSCRIPTION, SignedIn
from tests.clouds.azure.subscription import CLUSTER, cloud, encoded

pytestmark = pytest.mark.slow


def test_the_subscription_is_the_named_one_or_the_only_one(fake, config, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert cloud.target(config()) == {"Azure subscription": SUBSCRIPTION}

    fake.add("/subscriptions/other", subscriptionId="other")
    with pytest.raises(RepotError, match="reach 2 Azure subscriptions"):
        cloud.target(config())
    monkeypatch.setenv("ARM_SUBSCRIPTION_ID", "other")
    assert cloud.target(config()) == {"Azure subscription": "other"}
    monkeypatch.setenv("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION)
    with pytest.raises(RepotError, match="differ"):
        cloud.target(config())


def test_missing_credentials_say_how_to_sign_in(fake, config, monkeypatch):
    def refuse(*_, **__):
        raise ClientAuthenticationError("Nothing in the chain.")

    monkeypatch.setattr(SignedIn, "get_token", refuse)
    monkeypatch.setenv("ARM_CLIENT_ID", "nebaris")

    with pytest.raises(RepotError, match=r"az login.*ARM_ variables"):
        cloud.existing_cluster(config())


def test_a_denial_is_never_taken_for_a_missing_cluster(fake, config):
    assert cloud.existing_cluster(config()) is None
    fake.denied.append("managedClusters")

    with pytest.raises(RepotError, match="AuthorizationFailed"):
        cloud.existing_cluster(config())


def sign_in(fake, capsys, user):
    issued = encoded({"users": [{"user": user}]})
    fake.actions["listClusterUserCredential"] = {"kubeconfigs": [{"value": issued}]}
    assert azure_login.main([CLUSTER]) == 0
    return json.loads(capsys.readouterr().out)["status"]


def test_signing_in_fetches_the_present_certificate_or_an_entra_token(fake, running, capsys):
    for name in ("first", "rotated"):
        user = {"client-certificate-data": encoded(name), "client-key-data": encoded("key")}
        status = sign_in(fake, capsys, user)
        assert status == {"clientCertificateData": name, "clientKeyData": "key"}

    token = sign_in(fake, capsys, {"exec": {"command": "kubelogin"}})["token"]
    assert b"6dae42f8" in base64.urlsafe_b64decode(token.split(".")[1] + "==")


@pytest.mark.parametrize(("given", "said"), [(CLUSTER, "ResourceNotFound"), ("demo-dev", "Usage")])
def test_a_failed_sign_in_prints_only_its_cause(fake, capsys, given, said):
    assert azure_login.main([given]) == 1
    printed = capsys.readouterr()
    assert (printed.out, said in printed.err) == ("", True)
