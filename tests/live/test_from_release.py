"""A deployment that the code of 0.5.0 made reaches the safe state, and loses nothing."""

import base64
import json
import os
import sys

import pytest

from tests.live.checkout import ROOT_PASSWORD, Checkout, summary
from tests.live.keycloak import Keycloak
from tests.live.released import (
    RETIRED,
    assert_moved,
    released_code,
    resources,
    running,
    without_the_homes_alias,
)
from tests.live.safe_state import assert_is_safe, claim_volumes, exposed_secrets

pytestmark = [pytest.mark.live, pytest.mark.full]

SHORT_PASSWORD = "short"  # No policy would take it now.


def root():
    return Keycloak("root", ROOT_PASSWORD)


def ada():
    return Keycloak("ada", SHORT_PASSWORD, realm="nebari")


def keycloak_values(core, release="keycloak"):
    return json.loads(
        base64.b64decode(
            core.read_namespaced_secret(f"{release}-placeholder-values", "dev").data["values.json"]
        )
    )


@pytest.fixture(scope="module")
def lab(tmp_path_factory, cluster):
    released = running(released_code(tmp_path_factory.mktemp("released")))
    settings = {"security.keycloak.initial_root_password": ROOT_PASSWORD}
    checkout = Checkout(tmp_path_factory.mktemp("lab"), settings)
    checkout.run(sys.executable, "-m", "repot", "deploy", "--yes", environment=released)
    assert json.loads(checkout.config.with_suffix(".lock").read_text()).get("upgrades") is None
    account = {
        "username": "ada",
        "enabled": True,
        "groups": ["/developer"],
        "email": "ada@example.com",
        "firstName": "Ada",
        "lastName": "Lovelace",
        "credentials": [{"type": "password", "value": SHORT_PASSWORD}],
    }
    root().call("POST", "/nebari/users", account)
    root().call("POST", f"/nebari/groups/{root().group_id('developer')}/children", {"name": "lab"})
    checkout.claims, checkout.resources = claim_volumes(cluster), resources(checkout)
    return checkout


@pytest.fixture(scope="module")
def deployed(lab):
    """The plan that the next deploy applied, and what it said."""
    done = lab.run("repot", "deploy", "--yes", "--json")
    return json.loads(done.stdout), done.stderr


def test_move_to_the_stages_components_is_refused_with_one_alias_removed(lab, tmp_path):
    deploy = ("repot", "deploy", "--yes", "--only", "storage")

    refused = lab.run(*deploy, status=3, environment=without_the_homes_alias(tmp_path))

    assert "PersistentVolumeClaim home would be deleted" in refused.stderr
    assert resources(lab) == lab.resources


def test_next_deploy_moves_every_resource_into_its_stages_component(lab, deployed):
    assert_moved(lab.resources, resources(lab), RETIRED)


def test_next_deploy_needs_no_consent_and_brings_the_safe_defaults(lab, deployed, cluster):
    plan, said = deployed

    assert not [kind for op, kind, _ in summary(plan) if op == "replace" and kind != "Job"]
    assert "developer--lab" in said
    assert_is_safe(lab, cluster, root())


def test_keycloak_and_its_database_stay_as_they_run_until_the_upgrade_step(lab, deployed, core):
    values = keycloak_values(core)

    if os.environ["SANDBOX_RELEASE"] == "2025.10":
        assert "postgresqlPassword" not in values["postgresql"]
    else:
        image = keycloak_values(core, "keycloak-postgres-standalone")["image"]
        assert values["image"]["tag"] == "26.3.3"
        assert (image["repository"], image["digest"][:7]) == ("bitnami/postgresql", "sha256:")
    assert lab.json("upgrade", "--list")["steps"][0]["name"] == "harden"
    assert any("harden" in each for each in lab.json("status", "--disable-checks")["exposures"])


def test_step_with_no_way_back_is_refused_without_a_backup(lab, deployed):
    assert "--skip-backup" in lab.run("repot", "upgrade", "harden", "--yes", status=3).stderr


def test_harden_rotates_the_secrets_and_keeps_every_claim_user_and_password(
    lab, deployed, cluster, core
):
    before = exposed_secrets(lab, cluster, root())

    lab.run("repot", "upgrade", "harden", "--yes", "--skip-backup")

    after, values = exposed_secrets(lab, cluster, root()), keycloak_values(core)
    assert [name for name in before if before[name] == after[name]] == []
    assert Keycloak("nebari-bot", before["keycloak-bot-password"]).sign_in().status_code == 401
    if os.environ["SANDBOX_RELEASE"] == "2025.10":
        assert len(values["postgresql"]["postgresqlPassword"]) == 32
    else:
        assert values["image"]["tag"] == "26.4.7"
    assert lab.claims.items() <= claim_volumes(cluster).items()
    assert ada().sign_in().status_code == 200
    assert_is_safe(lab, cluster, root())
