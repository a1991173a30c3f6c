"""A deployment's everyday life, on any provider and release."""

import base64
import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from kubernetes import client

from repot.deployment.open import open_deployment
from repot.engine.declaration import StoredAnswers
from repot.engine.replay import Replayer
from repot.model.stages import STAGES
from tests.live.checkout import SUPPLIED_SECRET, Checkout, summary
from tests.live.keycloak import Keycloak
from tests.live.leaks import leaks
from tests.live.replayed import assert_declares_what_is_stored
from tests.support import REMOVED

pytestmark = pytest.mark.live


def test_first_plan_shows_the_later_stacks_and_makes_no_state(first_plan):
    plan, files = first_plan

    assert {step["stack"] for step in plan["steps"]} >= {f"demo-dev.{s}" for s in STAGES[1:]}
    assert {step["op"] for step in plan["steps"]} == {"create"}
    assert set(files) <= {"nebari-config.yaml", ".repot"}


def test_deploy_creates_exactly_what_was_planned(platform, first_plan, first_deploy):
    stored = {
        each["urn"]
        for stage in STAGES
        for each in platform.state(stage)
        if each["custom"] and "::default" not in each["urn"] and not each.get("external")
    }

    assert first_deploy == first_plan[0]
    assert stored == {step["urn"] for step in first_deploy["steps"]}


def test_second_plan_is_empty(platform):
    assert platform.json("plan", "--detailed-exitcode")["steps"] == []


def test_root_can_sign_in_with_the_configured_password_only(keycloak):
    assert keycloak.sign_in().status_code == 200
    assert Keycloak("root", "another").sign_in().status_code == 401


def test_groups_hold_their_roles(keycloak):
    mappings = keycloak.call("GET", f"/nebari/groups/{keycloak.group_id('admin')}/role-mappings")

    roles = {
        name: {role["name"] for role in held["mappings"]}
        for name, held in mappings["clientMappings"].items()
    }
    assert roles["realm-management"] == {"query-users", "query-groups", "manage-users"}
    assert roles["conda_store"] == {"conda_store_admin"}
    assert "jupyterhub_admin" in roles["jupyterhub"]


def test_replay_declares_the_inputs_that_the_engine_got(platform, monkeypatch):
    for name, value in platform.environment.items():
        monkeypatch.setenv(name, value)
    deployment = open_deployment(platform.config)
    states = deployment.backend.states
    outputs = {stage: state.outputs for stage, state in states.items()}

    with Replayer(platform.config, "demo-dev", deployment.lock) as replayer:
        replayed = {s: replayer.stack(s, outputs, StoredAnswers(states[s])) for s in STAGES}

    for stage, declared in replayed.items():
        assert_declares_what_is_stored(declared, states[stage])


def test_chart_gets_a_secret_value_in_clear(platform, core):
    stored = core.read_namespaced_secret("jupyterhub-dev-placeholder-values", "dev").data

    values = json.loads(base64.b64decode(stored["values.json"]))

    assert values["custom"]["theme"]["welcome"] == SUPPLIED_SECRET


def test_fresh_checkout_without_the_root_password_plans_nothing(platform, tmp_path):
    fresh = Checkout(tmp_path, environment=platform.environment)
    fresh.settings = platform.settings
    fresh.edit({"security.keycloak.initial_root_password": REMOVED})
    shutil.copy(platform.config.with_suffix(".lock"), tmp_path)

    assert fresh.json("plan", "--detailed-exitcode")["steps"] == []


@pytest.fixture(scope="module")
def edited_by_hand_then_deployed(platform, cluster, core):
    keycloak = Keycloak("root", platform.settings["security"]["keycloak"]["initial_root_password"])
    smtp = {"host": "mail.example.com", "from": "nebari@example.com"}
    by_hand = {"smtpServer": smtp, "verifyEmail": True, "loginWithEmailAllowed": True}
    keycloak.call("PUT", "/nebari", by_hand | {"ssoSessionIdleTimeout": 7200})
    keycloak.call("POST", "/nebari/groups", {"name": "geology"})
    analyst = f"/nebari/groups/{keycloak.group_id('analyst')}"
    keycloak.call(
        "PUT", analyst, {"name": "analyst", "attributes": {"jupyterlab_profiles": ["GPU"]}}
    )
    keycloak.call(
        "POST",
        f"{analyst}/role-mappings/realm",
        [keycloak.call("GET", "/nebari/roles/offline_access")],
    )

    def live():
        worker = client.AppsV1Api(cluster).read_namespaced_deployment(
            "nebari-conda-store-worker", "dev"
        )
        return worker, core.read_namespaced_config_map("conda-environments", "dev")

    before = live()
    environment = {"name": "rocks", "channels": ["conda-forge"], "dependencies": ["python=3.12"]}
    platform.edit(
        {"security.keycloak.realm_display_name": "Lab", "environments": {"rocks.yaml": environment}}
    )
    return platform.json("deploy", "--yes"), before, live()


def test_settings_made_in_keycloaks_console_survive_a_deploy(
    edited_by_hand_then_deployed, keycloak
):
    realm = keycloak.call("GET", "/nebari")
    analyst = keycloak.call("GET", f"/nebari/groups/{keycloak.group_id('analyst')}")

    assert realm["displayName"] == "Lab"
    assert realm["smtpServer"]["host"] == "mail.example.com"
    assert (realm["verifyEmail"], realm["loginWithEmailAllowed"]) == (True, True)
    assert realm["ssoSessionIdleTimeout"] == 7200
    assert analyst["attributes"] == {"jupyterlab_profiles": ["GPU"]}
    assert analyst["realmRoles"] == ["offline_access"]
    assert keycloak.group_id("geology")


def test_edited_config_map_is_updated_in_place_and_rolls_its_pods(edited_by_hand_then_deployed):
    applied, (old_worker, old_map), (new_worker, new_map) = edited_by_hand_then_deployed

    assert {op for op, _, _ in summary(applied)} == {"update"}
    assert new_map.metadata.uid == old_map.metadata.uid
    assert list(new_map.data) == ["rocks.yaml"]
    assert new_worker.metadata.uid == old_worker.metadata.uid
    old, new = (each.spec.template.metadata.annotations for each in (old_worker, new_worker))
    assert {key for key in new if new[key] != old[key]} == {"checksum/conda-environments"}


def test_changed_only_skips_the_stacks_that_an_edit_cannot_reach(platform):
    with platform.trying({"theme.jupyterhub.hub_title": "Another"}):
        done = platform.run("repot", "plan", "--changed-only", "--explain", "--json")

    assert [line for line in done.stderr.splitlines() if line.endswith(": planning")] == [
        "demo-dev.services: planning"
    ]
    steps = json.loads(done.stdout)["steps"]
    assert ("update", "Release", "jupyterhub") in summary({"steps": steps})
    assert {tuple(step["keys"]) for step in steps} == {("theme.jupyterhub.hub_title",)}


def test_theme_change_runs_one_stack_and_then_nothing_runs(platform, tmp_path):
    def deploy(*flags, environment=None):
        said = platform.run("repot", "deploy", "--yes", *flags, environment=environment).stderr
        return dict(re.findall(r"(?m)^demo-dev\.(\w+): (skipped|deployed|unchanged)$", said))

    all_skipped = dict.fromkeys(STAGES, "skipped")
    platform.edit({"theme.jupyterhub.hub_title": "Retitled"})

    assert deploy("--only", "ingress") == all_skipped | {"ingress": "unchanged"}
    assert deploy("--changed-only") == all_skipped | {"services": "deployed"}
    # It could start no engine now, even if it wanted to.
    only_repot = {"PATH": str(Path(sys.executable).parent), "HOME": str(tmp_path)}
    assert deploy("--changed-only", environment=only_repot) == all_skipped


def test_update_that_was_limited_to_its_steps_leaves_nothing_to_do(platform):
    assert platform.json("plan", "--only", "services")["steps"] == []


def test_no_secret_is_printed_or_stored_in_clear(platform, core):
    for command in ("config", "render"):
        platform.run("repot", command)
        platform.json(command)
    for stage in STAGES:
        platform.state(stage)
    generated = core.read_namespaced_secret("grafana-oauth-secret", "dev").data
    secrets = [
        "marker-root",
        SUPPLIED_SECRET,
        base64.b64decode(generated["grafana-oauth-client-secret"]).decode(),
    ]
    files = [
        path for path in platform.folder.rglob("*") if path.is_file() and path != platform.config
    ]
    output = "\n".join(platform.printed)

    assert "Keycloak" in output
    places = {it: it.read_bytes() for it in files} | {"output": output.encode()}
    assert leaks(secrets, places, width=12) == []
