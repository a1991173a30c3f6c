"""Runs that meet, runs that are stopped, and state that is damaged."""

import json
import signal
from pathlib import Path
from urllib.parse import unquote

import pytest
from kubernetes import client

from tests.live.checkout import summary
from tests.live.running import VICTIMS, Running, alive

pytestmark = [pytest.mark.live, pytest.mark.full]

INGRESS = ("--only", "ingress")
BOTH = (*INGRESS, "--only", "identity")


def annotated(note):
    patch = {"metadata": {"annotations": {"note": note}}}
    return {
        "patches.ingress": dict.fromkeys(("ServiceAccount/traefik", "Deployment/traefik"), patch),
        "patches.identity": {"IngressRoute/keycloak": patch},
    }


@pytest.fixture(scope="module")
def platform(platform):
    with platform.trying({}):
        yield platform
    platform.json("deploy", "--yes", *BOTH)


@pytest.fixture
def stacks(platform):
    url = json.loads(platform.config.with_suffix(".lock").read_text())["state_url"]
    return Path(unquote(url.removeprefix("file://"))) / ".pulumi/stacks/repot"


def note(cluster):
    traefik = client.AppsV1Api(cluster).read_namespaced_deployment("nebari-traefik-ingress", "dev")
    return traefik.metadata.annotations.get("note")


def test_of_two_deploys_started_together_one_is_refused(platform, cluster):
    platform.edit(annotated("together"))
    command = ("deploy", "--yes", *BOTH)

    with Running(platform, *command) as one, Running(platform, *command) as other:
        winner, loser = sorted((one, other), key=Running.status)

    assert (winner.process.returncode, loser.process.returncode) == (0, 1), one.said + other.said
    assert "is working on demo-dev" in loser.said
    assert note(cluster) == "together"


def test_deploy_between_two_stacks_keeps_out_deploy_destroy_and_recover(platform):
    platform.edit(annotated("apart"))
    others = (("deploy", "--only", "storage"), ("destroy", "--delete-data"), ("recover",))

    with Running(platform, "deploy", "--yes", *BOTH) as first:
        first.until("ingress: deployed")
        first.process.suspend()
        refusals = [platform.run("repot", *each, "--yes", status=1).stderr for each in others]
        first.process.resume()
        assert first.status() == 0, first.said

    assert all("is working on demo-dev" in each for each in refusals)
    assert platform.json("recover") == {"repairs": []}
    assert summary(platform.json("plan", *BOTH)) == set()


@pytest.mark.parametrize(
    ("ending", "words"), [(signal.SIGTERM, "ingress: planning"), (signal.SIGINT, ": updated ")]
)
def test_stopped_deploy_leaves_no_process_and_nothing_to_recover(platform, ending, words):
    platform.edit(annotated(ending.name))

    with Running(platform, "deploy", "--yes", *BOTH) as run:
        run.until(words)
        started = VICTIMS["everything"](run.process)
        run.process.send_signal(ending)
        status = run.status()

    assert status == 130, run.said
    assert "Traceback" not in run.said
    assert "identity: deploying" not in run.said
    assert alive(started) == []
    assert platform.json("recover") == {"repairs": []}


def test_lock_of_plain_pulumi_is_cleared_only_once_it_has_ended(platform, stacks):
    prepared = platform.json("prepare")
    locks = stacks.parents[1] / "locks"
    command = ("refresh", "--yes", "--skip-preview", "--cwd", prepared["directory"])
    with Running(
        platform,
        *command,
        "--stack=demo-dev.services",
        program="pulumi",
        environment=prepared["environment"],
    ) as plain:
        plain.until("refreshing")
        plain.process.suspend()
        refusal = platform.run("repot", "recover", status=1).stderr
        held = list(locks.rglob("*.json"))

    assert "may still be at work" in refusal
    assert held
    assert [each["kind"] for each in platform.json("recover", "--dry-run")["repairs"]] == ["lock"]
    assert list(locks.rglob("*.json")) == held
    platform.json("recover")
    assert list(locks.rglob("*.json")) == []


def test_empty_metadata_file_that_a_kill_left_does_not_hide_the_state(platform, stacks):
    (stacks / "demo-dev.addons.json.attrs").write_bytes(b"")

    assert platform.json("plan", "--only", "addons")["steps"] == []


def test_damaged_state_is_refused_until_its_newest_backup_is_restored(platform, stacks):
    before, file = platform.state("identity"), stacks / "demo-dev.identity.json"
    file.write_bytes(file.read_bytes()[:2000])

    refusal = platform.run("repot", "deploy", "--yes", status=3).stderr
    repairs = platform.json("recover")["repairs"]

    assert "demo-dev.identity is damaged" in refusal
    assert [each["kind"] for each in repairs] == ["stack", "restore", "rebuild"]
    assert secrets(platform.state("identity")) == secrets(before) != {}


def secrets(state):
    return {each["urn"]: each["created"] for each in state if "Password" in each["type"]}


def test_chosen_backup_brings_back_what_was_taken_out_of_state(platform):
    listed = platform.json("recover", "--backups")["backups"]
    newest = [each["id"] for each in listed if each["stack"] == "demo-dev.ingress"][-1]
    (store,) = [each["urn"] for each in platform.state("ingress") if "TLSStore" in each["type"]]
    platform.pulumi("state", "delete", store, "--yes", "-s", "demo-dev.ingress")

    platform.json("recover", "--restore", newest)

    assert store in [each["urn"] for each in platform.state("ingress")]
    assert {op for op, _, _ in summary(platform.json("plan", *BOTH))} <= {"update"}


def test_emptied_state_of_the_last_stack_is_not_deployed_afresh(platform, stacks):
    file = stacks / "demo-dev.services.json"
    whole = file.read_bytes()
    emptied = json.loads(whole)
    emptied["checkpoint"]["latest"]["resources"] = []
    file.write_text(json.dumps(emptied))
    try:
        refusal = platform.run("repot", "deploy", "--yes", status=3).stderr
        repairs = platform.json("recover", "--dry-run")["repairs"]
    finally:
        file.write_bytes(whole)

    assert "The state of demo-dev.services is empty, but its" in refusal
    assert (repairs[0]["kind"], repairs[0]["stack"]) == ("restore", "demo-dev.services")
