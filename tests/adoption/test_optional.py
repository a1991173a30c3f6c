"""A Nebari with every optional feature: Ceph, a registry, extensions and Kuberhealthy."""

import json

import pytest

from repot.migrate.known_differences import is_locked_down
from tests.adoption.nebari import get, helm, kubectl
from tests.adoption.snapshot import assert_only_holes_were_closed
from tests.live.checkout import summary
from tools.sandbox.repositories import archive

pytestmark = [pytest.mark.live, pytest.mark.full]

CHECK = {
    "apiVersion": "comcast.github.io/v1",
    "kind": "KuberhealthyCheck",
    "metadata": {"name": "jupyterhub-http-check"},
    "spec": {"runInterval": "1m", "podSpec": {"containers": [{"name": "https", "image": "old"}]}},
}


@pytest.fixture(scope="session", autouse=True)
def kuberhealthy(nebari, tmp_path_factory):
    """As Nebari's CLI applies it: rendered, and with no release or state."""
    folder = tmp_path_factory.mktemp("kuberhealthy")
    (folder / "chart.tgz").write_bytes(archive("kuberhealthy", "100"))
    rendered = helm(folder, "template", "kuberhealthy", folder / "chart.tgz", "--include-crds")
    for manifest in (rendered, json.dumps(CHECK)):
        (folder / "manifest.yaml").write_text(manifest)
        options = ("--server-side", "--field-manager=python-client", "-n", nebari.namespace)
        kubectl("apply", *options, "-f", folder / "manifest.yaml")
        kubectl("wait", "--for=condition=Established", "crd/khchecks.comcast.github.io")
    # Only the placeholder chart has this.
    kubectl("delete", "secret", "kuberhealthy-placeholder-values", "-n", nebari.namespace)


def test_import_knows_every_resource(report):
    adopted = {each["urn"].rpartition("::")[2] for each in report["adopted"]}

    assert (report["unknown"], report["problems"], report["held"]) == ([], [], [])
    assert {"ceph", "home", "registry-login", "chart-example-chart", "extension-status"} < adopted


def test_plan_creates_only_what_takes_over_kuberhealthy(report, first_plan):
    steps = summary(first_plan)
    rest = summary({"steps": [it for it in first_plan["steps"] if not is_locked_down(it["urn"])]})
    others = {(op, kind) for op, kind, name in rest if not name.startswith("healthchecks")}

    assert others == {("update", it) for it in ("Service", "PersistentVolumeClaim", "Secret")}
    assert ("update", "KuberhealthyCheck", "healthchecks-jupyterhub") in steps
    assert summary(report) == steps


def test_cutover_changes_only_the_public_holes_and_kuberhealthy(nebari, adopted, before, look):
    after = look()

    check = "KuberhealthyCheck dev/jupyterhub-http-check spec"
    made = {key for key in after.keys() - before if "kuberhealthy" in key.lower()}
    rest = {key: value for key, value in after.items() if key not in made}
    assert after[check] != before[check]
    assert_only_holes_were_closed(nebari, before, rest | {check: before[check]})
    assert len(get("khchecks", "--namespace=dev")["items"]) == 6


def test_next_plan_is_empty_and_no_secret_has_leaked(adopted):
    assert adopted.json("plan")["steps"] == []
    assert adopted.leaks() == []
