"""The check that starts a server for a temporary user."""

import pytest

from repot.model.notebook_check import USER
from tests.live.keycloak import Keycloak
from tests.platform.people import ROOT_PASSWORD

pytestmark = [pytest.mark.live, pytest.mark.full]


def test_check_runs_a_notebook_and_leaves_nothing_of_its_user(site):
    checks = site.checkout.json("check", "--notebook")["checks"]

    assert {each["name"]: each["status"] for each in checks}["notebook"] == "passed"
    assert Keycloak("root", ROOT_PASSWORD).call("GET", f"/nebari/users?username={USER}") == []
    assert site.hub.get(f"/hub/api/users/{USER}").status_code == 404
    assert site.pod_of(USER) is None
    assert not (site.files / "claims/jupyterhub-dev-share/home" / USER).exists()
