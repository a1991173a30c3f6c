"""The example of a hub with no conda-store, with the platform's servers running."""

import os

import pytest

from tests.live.example import Example
from tests.live.keycloak import Keycloak
from tests.platform.people import PASSWORD
from tests.platform.visiting import Visitors, eventually

pytestmark = [pytest.mark.live, pytest.mark.full]


def test_user_signs_in_and_gets_a_server_with_their_home_directory(tmp_path):
    program = Example(tmp_path, "hub_only")
    outputs = program.deploy("domain", os.environ["SANDBOX_DOMAIN"])
    account = {
        "username": "ada",
        "enabled": True,
        "email": "ada@example.com",
        "firstName": "Ada",
        "lastName": "Lovelace",
        "credentials": [{"type": "password", "value": PASSWORD}],
    }
    Keycloak("root", outputs["root_password"]).call("POST", "/nebari/users", account)
    site = Visitors(tmp_path / "certificate.pem")
    site.certificate.write_text(site.secret("repot-certificate")["tls.crt"])

    session, _ = site.sign_in("ada")
    site.post_profile(session, "standard").raise_for_status()

    assert eventually(lambda: "jupyter-config-data" in session.get("/user/ada/lab").text)
    volumes = site.pod_of("ada")["spec"]["volumes"]
    claims = [
        it["persistentVolumeClaim"]["claimName"] for it in volumes if "persistentVolumeClaim" in it
    ]
    assert claims == ["jupyterhub-dev-share"]
