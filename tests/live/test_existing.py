"""What is particular to a cluster reached through the operator's own kubeconfig."""

import json
import os
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.live.checkout import summary

pytestmark = pytest.mark.live


def test_renamed_context_with_other_settings_replaces_nothing(platform, tmp_path):
    kubeconfig = YAML(typ="safe").load(Path(os.environ["KUBECONFIG"]))
    (cluster,), (context,) = kubeconfig["clusters"], kubeconfig["contexts"]
    cluster["name"] = context["name"] = context["context"]["cluster"] = "other"
    cluster["cluster"]["tls-server-name"] = "127.0.0.1"
    kubeconfig["current-context"] = "other"
    elsewhere = tmp_path / "kubeconfig"
    elsewhere.write_text(json.dumps(kubeconfig))

    def deploy(**environment):
        command = ("repot", "deploy", "--yes", "--only", "storage", "--json")
        return summary(json.loads(platform.run(*command, environment=environment).stdout))

    with platform.trying({"existing.kube_context": "other"}):
        assert deploy(KUBECONFIG=str(elsewhere)) == {("update", "kubernetes", "kubernetes")}
    assert deploy() == {("update", "kubernetes", "kubernetes")}


def test_lock_whose_state_is_missing_is_refused(platform):
    lock = platform.config.with_suffix(".lock")
    real = lock.read_text()
    lock.write_text(json.dumps(json.loads(real) | {"state_url": "file://elsewhere"}))
    try:
        refusal = platform.run("repot", "deploy", "--yes", status=3).stderr
    finally:
        lock.write_text(real)

    assert "demo-dev.cluster is not there" in refusal
    assert not (platform.folder / "elsewhere").exists()


def test_lost_lock_stops_bare_pulumi_until_prepare_restores_it(platform):
    platform.state("addons")
    lock = platform.config.with_suffix(".lock")
    real = lock.read_text()
    lock.unlink()

    failed = platform.pulumi("preview", "-s", "demo-dev.addons", status=None)
    platform.json("prepare")

    assert "nebari-config.lock is missing" in failed.stdout + failed.stderr
    assert lock.read_text() == real


def test_wrong_passphrase_is_named_as_the_cause(platform):
    wrong = {"PULUMI_CONFIG_PASSPHRASE": "not it"}

    assert "passphrase" in platform.run("repot", "plan", status=1, environment=wrong).stderr
