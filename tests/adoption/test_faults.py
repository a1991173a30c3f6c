"""Imports that are stopped or cut short. Each test leaves Nebari fit to be imported."""

import random
import time
from contextlib import contextmanager

import pytest
import tenacity

from repot.model.properties import leaves
from repot.model.stages import STAGES
from tests.adoption.nebari import get, helm, kubectl
from tests.adoption.project import STACK_FILE, Project
from tests.adoption.snapshot import changed
from tests.live.checkout import summary
from tests.live.running import SEED, VICTIMS, Running

pytestmark = [pytest.mark.live, pytest.mark.full]

IMAGE_BY_HAND, VALUE_BY_HAND = "example.com/forward-auth:patched", "set-by-hand"


@pytest.fixture(scope="module")
def dry_run(nebari, look, tmp_path_factory):
    """Its project, its report, and what it changed."""
    project = Project(nebari, tmp_path_factory.mktemp("dry-run"))
    before = look() | nebari.states() | project.files()
    report = project.adopt("--dry-run")
    return project, report, changed(before, look() | nebari.states() | project.files())


def test_dry_run_reports_and_writes_nothing(dry_run):
    project, report, changes = dry_run

    assert len(report["adopted"]) > 150
    assert changes == []
    assert project.stored() == {}


@tenacity.retry(stop=tenacity.stop_after_delay(60), wait=tenacity.wait_fixed(0.2), reraise=True)
def await_one_stack(project):
    states = (text for path, text in project.stored().items() if STACK_FILE.search(path))
    assert any(b'"urn"' in text for text in states)


def test_import_that_is_killed_at_any_step_is_recovered_and_run_again(nebari, fresh, dry_run, look):
    _, uninterrupted, _ = dry_run
    draw, before = random.Random(SEED), look()
    where = fresh.import_arguments[2:]

    # With nothing written, over an empty store, and over an earlier import.
    for victims, words in zip(VICTIMS, (": checking", ": recording", ": recording"), strict=True):
        with Running(fresh, *fresh.import_arguments) as run:
            run.until(words, draw.randint(2, 4))
            if victims == "all but plugins":
                run.stall(f"{nebari.name}.services")
                await_one_stack(fresh)
            time.sleep(draw.uniform(0, 2))
            run.kill(victims)
        if victims == "all but plugins":
            with fresh.trying({"managed_by": "repot"}):
                assert "cut short" in fresh.run("repot", "deploy", "--yes", status=3).stderr
        fresh.json("recover", *where)

        assert fresh.adopt() == uninterrupted
        assert fresh.stacks() == {f"{nebari.name}.{stage}" for stage in STAGES}
        assert summary(fresh.json("plan")) == summary(uninterrupted)
        assert changed(before, look()) == []
        if victims == "everything":
            fresh.run("repot", "import", "--undo", "--yes")
    assert fresh.leaks() == []


def blocked(project):
    """What an import says as it fails, having written no stack and no file."""
    done = project.run("repot", *project.import_arguments, status=1)
    assert project.stacks() == set()
    assert [path for path in project.files() if not path.startswith(".repot/")] == [
        project.config.name
    ]
    return done.stdout + done.stderr


@tenacity.retry(stop=tenacity.stop_after_delay(300), wait=tenacity.wait_fixed(0.5), reraise=True)
def await_lock():
    leases = get("leases", "--namespace=default")["items"]
    assert any(each["spec"].get("holderIdentity") for each in leases)


def test_locked_state_is_refused(nebari, fresh):
    with nebari.console("04"):
        await_lock()
        said = blocked(fresh)

    assert "04-kubernetes-ingress" in said
    assert "locked" in said


def test_resource_that_was_deleted_by_hand_fails_the_import(nebari, fresh):
    kubectl("delete", "clusterrolebinding/nebari-traefik-ingress")
    try:
        said = blocked(fresh)
    finally:
        nebari.apply("04")

    assert "kubernetes_cluster_role_binding" in said


@contextmanager
def image_set_by_hand(nebari):
    deployment = ("deployment/forwardauth-deployment", f"--namespace={nebari.namespace}")
    original = get(*deployment)["spec"]["template"]["spec"]["containers"][0]["image"]
    kubectl("set", "image", *deployment, f"*={IMAGE_BY_HAND}")
    try:
        yield
    finally:
        kubectl("set", "image", *deployment, f"*={original}")
        kubectl("rollout", "status", *deployment)


@contextmanager
def value_set_by_hand(nebari, home):
    (release,) = [each for each in nebari.resources("helm_release") if each["chart"] == "promtail"]
    name = (release["name"], f"--namespace={release['namespace']}")
    chart = ("promtail", f"--repo={release['repository']}", f"--version={release['version']}")
    helm(home, "upgrade", *name, *chart, "--reuse-values", f"--set=podLabels.by={VALUE_BY_HAND}")
    try:
        yield
    finally:
        helm(home, "rollback", *name)


def test_live_edits_stop_the_import_until_its_patches_keep_them(nebari, fresh, tmp_path):
    with image_set_by_hand(nebari), value_set_by_hand(nebari, tmp_path / "helm"):
        patches = fresh.adopt(status=1)["patches"]
        assert fresh.stacks() == set()
        fresh.edit({"patches": patches})
        report = fresh.adopt()

    services = patches["services"]
    assert set(services) == {"Deployment/forward-auth", "Release/logs-promtail"}
    assert list(leaves(services["Deployment/forward-auth"])) == [IMAGE_BY_HAND]
    assert list(leaves(services["Release/logs-promtail"])) == [VALUE_BY_HAND]
    assert {kind for _, kind, _ in summary(report)}.isdisjoint({"Deployment", "Release"})
