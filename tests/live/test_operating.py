"""The commands of an operator's ordinary day, on a deployment that stands."""

import base64
import json
import re
import shutil
import sys
import zipfile

import pytest
from kubernetes import client

import repot
from repot.clients import keycloak as admin_api
from repot.model.stages import STAGES
from repot.state.store import folder_of
from tests.live.checkout import ROOT_PASSWORD, SUPPLIED_SECRET, Checkout, Folder
from tests.live.keycloak import Keycloak
from tests.support import EXAMPLES
from tools.sandbox.kubelet import WITHDRAWN_TAG

pytestmark = pytest.mark.live

AS_ROOT = {"KEYCLOAK_ADMIN_PASSWORD": ROOT_PASSWORD}  # Quicker, since no state is read.
TRAEFIK_IMAGE = "ingress.terraform_overrides.traefik-image"


@pytest.fixture
def config(platform, monkeypatch):
    for name, value in platform.environment.items():
        monkeypatch.setenv(name, value)
    return platform.config


def test_status_and_doctor_find_all_well(platform):
    status, doctor = platform.json("status"), platform.json("doctor")

    assert [each["condition"] for each in status["stacks"]] == ["deployed"] * len(STAGES)
    assert "failed" not in {it["status"] for each in status["stacks"] for it in each["checks"]}
    assert status["urls"]["jupyterhub"] == "https://nebari.example.com/"
    assert {each["status"] for each in doctor["checks"]} == {"passed"}


def test_script_plans_several_deployments_at_once(platform, tmp_path):
    other = Checkout(tmp_path, {"project_name": "other", "namespace": "other"})
    script = EXAMPLES / "several_deployments.py"

    lines = platform.run(sys.executable, script, other.config, "absent.yaml").stdout.splitlines()

    assert re.fullmatch(r".*: \d{3} steps", lines[0])
    assert "no such file" in lines[-1]


def test_added_user_signs_in_and_is_listed_on_any_page(platform, config, keycloak, monkeypatch):
    keycloak.call("PUT", "/nebari", {"verifyEmail": False})  # An earlier test turns it on.
    name, password = "ada.l", """$(id) "a" é, and more"""
    adding = ("keycloak", "add-user", "--user", name, "-p", password, "-g", "admin", "--permanent")

    added = platform.json(*adding)

    assert Keycloak(name, password, realm="nebari").sign_in().status_code == 200
    assert (added["email"], "admin" in added["groups"]) == (f"{name}@nebari.example.com", True)
    assert "exists" in platform.run("repot", *adding, status=1, environment=AS_ROOT).stderr
    monkeypatch.setenv(*next(iter(AS_ROOT.items())))
    monkeypatch.setattr(admin_api, "PAGE_SIZE", 1)
    with pytest.raises(repot.RepotError, match=r"no group 'admins'.*analyst"):
        repot.add_user(config, username="nobody", groups=["admins"])
    assert "developer" in repot.add_user(config, username="bob").groups
    assert [each.username for each in repot.list_users(config)] == [name, "bob"]
    assert repot.export_users(config) == repot.keycloak_request(config, request="GET /nebari/users")
    assert "jupyterhub_admin" in {it.name: it.roles for it in repot.list_groups(config)}["admin"]


def test_lost_root_password_is_put_back(config, keycloak):
    root = keycloak.call("GET", "/master/users?username=root")[0]["id"]
    lost = {"type": "password", "value": "forgotten long ago"}
    keycloak.call("PUT", f"/master/users/{root}/reset-password", lost)
    assert keycloak.sign_in().status_code == 401

    repot.reset_root_password(config)

    assert keycloak.sign_in().status_code == 200
    assert repot.reveal_secret(config, name="keycloak-root-password") == ROOT_PASSWORD


def test_outputs_and_the_support_bundle_hold_no_secret(platform, core, tmp_path):
    about = {"kind": "Pod", "name": "a", "namespace": "dev"}
    said = f"It saw {SUPPLIED_SECRET} and {ROOT_PASSWORD}"
    event = {"metadata": {"generateName": "a-"}, "involvedObject": about, "message": said}
    core.create_namespaced_event("dev", event)

    outputs = platform.json("outputs")
    platform.run("repot", "support", "-o", tmp_path / "logs.zip")

    bundle = zipfile.ZipFile(tmp_path / "logs.zip")
    assert outputs["identity"]["root_password"] == "[secret]"
    assert b"It saw [secret] and [secret]" in bundle.read("events.txt")
    assert "log/dev/keycloak" in " ".join(bundle.namelist())
    assert [name for name in bundle.namelist() if b"marker" in bundle.read(name)] == []


def test_hopeless_wait_ends_early_and_its_plan_shows_both_values(platform):
    deploy = ("repot", "deploy", "--yes", "--only", "ingress")

    with platform.trying({TRAEFIK_IMAGE: {"image": "traefik", "tag": WITHDRAWN_TAG}}):
        said = platform.run(*deploy, status=1).stderr

    assert re.search(rf'\.image: "traefik:\S+" -> "traefik:{WITHDRAWN_TAG}"', said)
    assert said.count("cannot be pulled: manifest unknown") == 2  # At once, and in the error.
    assert "stopped early" in said
    platform.run(*deploy)


@pytest.mark.full
def test_rotated_secret_reaches_keycloak_and_restarts_its_reader(config, cluster, core, keycloak):
    def in_use():
        (found,) = keycloak.call("GET", "/nebari/clients?clientId=grafana")
        stored = core.read_namespaced_secret("grafana-oauth-secret", "dev").data
        in_pod = base64.b64decode(stored["grafana-oauth-client-secret"]).decode()
        return {
            in_pod,
            keycloak.call("GET", f"/nebari/clients/{found['id']}/client-secret")["value"],
        }

    apps, labels = client.AppsV1Api(cluster), {"app": "reader"}
    source = {"secretRef": {"name": "grafana-oauth-secret"}}
    pod = {"containers": [{"name": "main", "image": "reader", "envFrom": [source]}]}
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    apps.create_namespaced_deployment("dev", {"metadata": {"name": "reader"}, "spec": spec})
    name, before = "monitoring-client-secret", in_use()

    with pytest.raises(repot.DeclinedError):
        repot.rotate_secret(config, name=name, confirm=lambda plan: False)
    assert {repot.reveal_secret(config, name=name)} == before
    applied = repot.rotate_secret(config, name=name)

    new = repot.reveal_secret(config, name=name)
    assert before != in_use() == {new}
    assert {step.op for step in applied.steps} == {"update"}
    assert [each for each in (*before, new) if each in json.dumps(applied.as_json())] == []
    assert apps.read_namespaced_deployment("reader", "dev").spec.template.metadata.annotations
    apps.delete_namespaced_deployment("reader", "dev")
    with pytest.raises(repot.RefusedError, match="lock them out"):
        repot.rotate_secret(config, name="conda-store-postgresql-password")


@pytest.mark.full
def test_rekeyed_state_opens_only_with_the_new_passphrase_even_after_a_cut(
    platform, config, tmp_path
):
    def as_copy(text):
        return text.replace(platform.settings["state"]["url"], (tmp_path / "state").as_uri())

    shutil.copytree(folder_of(platform.settings["state"]["url"]), tmp_path / "state")
    copy = Folder(tmp_path, platform.environment)
    for file in (platform.config, platform.config.with_suffix(".lock")):
        (tmp_path / file.name).write_text(as_copy(file.read_text()))
    show = ("repot", "secret", "show", "keycloak-bot-password")
    before = copy.run(*show).stdout

    def cut(event):
        if event.stack == "demo-dev.identity":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        repot.rekey(copy.config, new_passphrase="anöther one", on_event=cut)
    copy.run("repot", "secret", "rekey", environment={"REPOT_NEW_PASSPHRASE": "anöther one"})

    assert "passphrase" in copy.run(*show, status=1).stderr
    copy.environment = copy.environment | {"PULUMI_CONFIG_PASSPHRASE": "anöther one"}
    assert copy.run(*show).stdout == before
    assert copy.json("deploy", "--yes", "--only=addons", "--only=identity")["steps"] == []
