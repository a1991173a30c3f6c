"""What a Helm release holds is guarded, and a release that was left unfinished is completed."""

import json
import subprocess

import pytest
import tenacity
from kubernetes import client

from repot.model.releases import RELEASES
from tests.live.checkout import summary
from tools.sandbox.repositories import archive

pytestmark = [pytest.mark.live, pytest.mark.full]

DEPLOY = ("deploy", "--yes", "--only", "services")
CHARTS = RELEASES["2025.10"].charts
eventually = tenacity.retry(
    stop=tenacity.stop_after_delay(120), wait=tenacity.wait_fixed(0.5), reraise=True
)


def claims(core):
    listed = core.list_namespaced_persistent_volume_claim("dev").items
    return {
        it.metadata.name: it.metadata.uid for it in listed if not it.metadata.deletion_timestamp
    }


def helm(*arguments):
    return subprocess.check_output(["helm", "--namespace=dev", *arguments], text=True)


def latest(release):
    return json.loads(helm("history", release, "--output=json"))[-1]


def pods_wanting(core, label):
    pods = core.list_namespaced_pod("dev").items
    return [each for each in pods if label in (each.spec.node_selector or {})]


def kill_helm_as_it_waits(core, folder, verb, release, version, *settings):
    """It waits for a pod that no node takes."""
    chart = folder / f"{release}.tgz"
    chart.write_bytes(archive("jupyterhub", version))
    command = ["helm", "--namespace=dev", verb, release, chart, "--wait", *settings]

    @eventually
    def is_waiting():
        assert pods_wanting(core, release)

    with subprocess.Popen([*command, f"--set=hub.nodeSelector.{release}=nowhere"]) as running:
        try:
            is_waiting()
        finally:
            running.kill()


def test_updates_are_judged_by_what_they_render(platform, core):
    before = claims(core)
    edits = {
        "monitoring.overrides.loki.enterprise.enabled": True,
        "monitoring.overrides.minio.podLabels.harmless": "yes",
        "jupyterhub.overrides.hub.db.pvc.storage": "512Mi",
        "patches.services.Release/conda-store-redis.values.master": "marker-not-a-block",
    }
    with platform.trying(edits):
        done = platform.run("repot", *DEPLOY, "--json", status=3)

    plan = json.loads(done.stdout)
    refusals = {each["label"]: each for each in plan["refusals"]}
    assert ("update", "Release", "logs-minio") in summary(plan)
    assert {label: (each["fate"], each["kind"]) for label, each in refusals.items()} == {
        "logs-loki": ("emptied", "data"),
        "jupyterhub": ("shrunk", "fixed"),
        "conda-store-redis": ("emptied", "data"),
    }
    assert "data-loki-backend-0" in refusals["logs-loki"]["detail"]
    assert refusals["logs-loki"]["keys"] == ["monitoring.overrides.loki.enterprise.enabled"]
    assert "could not be rendered" in refusals["conda-store-redis"]["detail"]
    assert "marker" not in done.stdout + done.stderr
    assert claims(core) == before


def test_charts_claim_deleted_by_hand_is_made_again_only_with_consent(platform, core):
    owned, templated = "nebari-loki-minio", "data-loki-write-0"
    before = claims(core)
    volumes = [
        core.delete_namespaced_persistent_volume_claim(name, "dev").spec.volume_name
        for name in (owned, templated)
    ]

    plan = platform.json(*DEPLOY, status=3)

    details = {it["label"]: it["detail"] for it in plan["refusals"] if it["fate"] == "missing"}
    assert plan["steps"] == []
    assert owned in details["logs-minio"]
    assert templated in details["logs-loki"]
    assert not {owned, templated} & claims(core).keys()

    platform.json(*DEPLOY, "--allow-data-loss=logs-minio", "--allow-data-loss=logs-loki")

    after = claims(core)
    assert {name for name in before if before[name] != after[name]} == {owned, templated}
    for name in volumes:
        core.delete_persistent_volume(name)


def test_recover_rolls_back_a_killed_upgrade_and_lets_a_killed_install_finish(
    platform, core, cluster, tmp_path
):
    before, hub, promtail = claims(core), "jupyterhub-dev", "nebari-promtail"
    version = CHARTS["jupyterhub"].version
    kill_helm_as_it_waits(core, tmp_path, "upgrade", hub, version, "--reuse-values")
    helm("uninstall", promtail)
    unlike_the_hub = "--set=fullnameOverride=stuck,hub.db.type=sqlite-memory"
    version = CHARTS["promtail"].version
    kill_helm_as_it_waits(core, tmp_path, "install", promtail, version, unlike_the_hub)
    assert [latest(it)["status"] for it in (hub, promtail)] == [
        "pending-upgrade",
        "pending-install",
    ]

    assert "repot recover" in platform.run("repot", *DEPLOY, status=3).stderr
    platform.run("repot", "recover", "--yes")

    pods = client.AppsV1Api(cluster).read_namespaced_deployment("hub", "dev").spec.template
    assert latest(hub)["description"].startswith("Rollback")
    assert hub not in pods.spec.node_selector
    assert summary(platform.json(*DEPLOY)) == {("update", "Release", "logs-promtail")}
    assert [latest(it)["status"] for it in (hub, promtail)] == ["deployed", "deployed"]
    assert claims(core) == before


def test_deploy_that_timed_out_is_retried_as_an_update(platform, core):
    before = claims(core)
    node = core.list_node().items[0].metadata.name
    edits = {
        "jupyterhub.overrides.hub.nodeSelector.late": "yes",
        "patches.services.Release/jupyterhub.timeout": 15,
        "patches.services.Deployment/forward-auth": {
            "metadata": {"annotations": {"pulumi.com/timeoutSeconds": "15"}},
            "spec": {"template": {"spec": {"nodeSelector": {"late": "yes"}}}},
        },
    }

    @eventually
    def is_running():
        assert [each.status.phase for each in pods_wanting(core, "late")] == ["Running"] * 2

    with platform.trying(edits):
        platform.run("repot", *DEPLOY, status=1)
        assert latest("jupyterhub-dev")["status"] == "failed"
        core.patch_node(node, {"metadata": {"labels": {"late": "yes"}}})
        is_running()

        retried = platform.json(*DEPLOY)

    assert ("update", "Release", "jupyterhub") in summary(retried)
    assert {op for op, _, _ in summary(retried)} == {"update"}
    assert latest("jupyterhub-dev")["status"] == "deployed"
    assert claims(core) == before
    platform.json(*DEPLOY)
    core.patch_node(node, {"metadata": {"labels": {"late": None}}})
