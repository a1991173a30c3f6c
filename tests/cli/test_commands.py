"""The commands' output and exit statuses, as far as they need no engine."""

import json
import re

import pytest
from ruamel.yaml import YAML

import repot
from tests.support import REMOVED

MARKERS = {
    "security.keycloak.initial_root_password": "marker-password",
    # The same text as root's password, which is not traced by its text.
    "jupyterlab.initial_repositories": [{"a": "https://a:marker-password@example.com/a.git"}],
    "jupyterhub.overrides.hub.config.token": "marker-override",
    "conda_store.extra_config": "key = 'marker-code'",
}


def test_validate_reports_every_error_with_its_key_and_line(run, tmp_path):
    (tmp_path / "nebari-config.yaml").write_text(
        "project_name: demo\nnebari_version: 2025.10.1\nprovider: existing\n"
        "namespce: dev\ndomain: '[red]'\n"
    )

    status, out, _ = run("validate", "--json")

    report = json.loads(out)
    assert status == 1
    assert [(each["key"], each["line"]) for each in report["errors"]] == [
        ("namespce", 4),
        ("domain", 5),
    ]
    assert set(report) == {"errors", "warnings"}
    assert set(report["errors"][0]) == {"key", "line", "message"}


def test_valid_config_exits_with_zero_and_says_so_on_standard_error(run, write_config):
    write_config()

    assert run("validate") == (0, "", "nebari-config.yaml is valid.\n")


@pytest.mark.parametrize("arguments", [["deploy", "--frobnicate"], ["nonsense"], ["plan", "-c"]])
def test_usage_error_exits_with_one(run, arguments):
    status, out, _ = run(*arguments)

    assert (status, out) == (1, "")


@pytest.mark.parametrize("command", ["config", "render", "prepare", "plan", "deploy", "destroy"])
def test_missing_config_is_named_and_nothing_is_made(run, tmp_path, command):
    status, out, err = run(command, "-c", "[absent].yaml", "--json")

    assert (status, out) == (1, "")
    assert "[absent].yaml" in err
    assert list(tmp_path.iterdir()) == []


def test_config_shows_defaults_and_no_secret(run, write_config):
    write_config(changes=MARKERS)

    as_yaml, as_json = run("config")[1], run("config", "--json")[1]

    assert YAML(typ="safe").load(as_yaml) == json.loads(as_json)
    assert json.loads(as_json)["storage"]["shared_filesystem"] == "200Gi"
    assert "marker" not in as_yaml


def test_render_needs_no_pulumi_lock_or_credentials_and_masks_each_leaf(
    run, write_config, tmp_path, monkeypatch
):
    unknowns = {
        f"amazon_web_services.{key}": REMOVED
        for key in ("availability_zones", "kubernetes_version")
    }
    write_config("aws", MARKERS | unknowns)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("NEBARI_SECRET__theme__jupyterhub__welcome", "marker-variable")

    status, out, _ = run("render", "--json")

    resources = json.loads(out)["resources"]
    hub = next(each for each in resources if each["urn"].endswith(":Release::jupyterhub"))
    assert status == 0
    assert len({each["stack"] for each in resources}) == 6
    assert set(hub) == {"stack", "urn", "type", "inputs", "protect", "dependencies"}
    assert (hub["stack"], hub["protect"]) == ("demo-dev.services", True)
    assert hub["inputs"]["values"]["hub"]["config"]["token"] == "[secret]"
    assert not re.search("marker|bWFya2Vy", out)
    assert [path.name for path in tmp_path.iterdir()] == ["nebari-config.yaml"]


def test_prevent_deploy_stops_a_deploy_before_anything_is_reached(run, write_config):
    write_config(changes={"prevent_deploy": True})

    status, _, err = run("deploy", "--yes")

    assert status == 1
    assert "`prevent_deploy` is set" in err


def test_missing_kube_context_is_named(run, write_config, monkeypatch, tmp_path):
    write_config()
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "absent"))

    status, _, err = run("plan")

    assert status == 1
    assert "the context loopback" in err


def test_destroy_takes_only_one_choice_about_the_data(run):
    status, _, err = run("destroy", "--keep-data", "--delete-data")

    assert (status, err) == (1, "Choose one of --delete-data and --keep-data.\n")


STEP = repot.Step(
    stack="demo-dev.storage", op="delete", urn="urn:pulumi:s::repot::a:b:C::home", type="a:b:C"
)
LOSS = repot.Refusal(label="home", holds="homes", urn=STEP.urn, fate="deleted")


@pytest.mark.parametrize(
    ("steps", "refusals", "flags", "status"),
    [
        ((), (), ["--detailed-exitcode"], 0),
        ((STEP,), (), [], 0),
        ((STEP,), (), ["--detailed-exitcode"], 2),
        ((STEP,), (LOSS,), [], 3),
        ((STEP,), (LOSS,), ["--detailed-exitcode"], 3),
    ],
)
def test_plans_exit_status_tells_changes_from_refusal(
    run, monkeypatch, steps, refusals, flags, status
):
    planned = repot.Plan(id="1", steps=steps, refusals=refusals)
    monkeypatch.setattr("repot.api.plan", lambda *_, **__: planned)

    code, out, _ = run("plan", "--json", *flags)

    shown = json.loads(out)
    assert (code, shown["refused"], list(shown)) == (
        status,
        bool(refusals),
        ["id", "refused", "steps", *(["refusals"] if refusals else [])],
    )
    assert [list(step) for step in shown["steps"]] == [
        ["stack", "op", "urn", "type", "fields", "data", "keys"]
    ] * len(steps)
