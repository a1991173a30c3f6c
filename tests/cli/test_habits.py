"""What operators bring from Nebari and from other tools."""

import json
import os
import subprocess
import sys

import pytest

import repot
from repot import cli
from tests import plugin
from tests.support import EXAMPLES


@pytest.mark.parametrize(
    ("line", "notes"),
    [
        ("deploy --disable-prompt --disable-render --skip-remote-state-provision", 2),
        ("deploy --disable-prompt --dns-provider cloudflare --dns-auto-provision", 2),
        ("-l debug --exclude-stage 04 --exclude-default-stages --import-plugin a deploy -y", 4),
        ("destroy --disable-prompt --disable-render --keep-data", 1),
        ("render --dry-run", 1),
    ],
)
def test_flags_that_mean_nothing_now_get_a_note(run, monkeypatch, line, notes):
    def apply(config, confirm, **_):
        planned = repot.Plan(id="1", steps=())
        assert confirm(planned)
        return planned

    for name, stand_in in (("deploy", apply), ("destroy", apply), ("render", lambda _: [])):
        monkeypatch.setitem(vars(repot), name, stand_in)

    status, _, err = run(*line.split(), "--config", "other.yaml")

    assert (status, err.count("has no effect.")) == (0, notes)


def test_validation_for_a_pull_request_still_validates(run, write_config):
    write_config(changes={"namespace": "1"})

    assert run("validate", "--enable-commenting")[0] == 1


def test_deleting_through_keycloaks_api_needs_consent(run):
    status, _, err = run("dev", "keycloak-api", "-r", "delete /nebari")

    assert (status, "--delete-data" in err) == (3, True)


@pytest.mark.parametrize("command", ["support", "kubeconfig"])
def test_output_does_not_replace_a_file_of_the_users(run, tmp_path, command):
    (tmp_path / "mine").write_text("notes")

    assert "exists" in run(command, "-o", "mine")[2]
    assert (tmp_path / "mine").read_text() == "notes"


def test_doctor_names_what_is_missing_and_skips_what_rests_on_it(run, write_config, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(write_config().with_name("absent")))

    status, out, _ = run("doctor", "--json")

    found = {each["name"]: each for each in json.loads(out)["checks"]}
    assert (status, found["config"]["status"], found["state"]["status"]) == (1, "passed", "skipped")
    assert "the context loopback" in found["credentials"]["message"]


def repot_in_a_process(*arguments, **variables):
    command = [sys.executable, "-X", "importtime", "-m", "repot", *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("arguments", "spared"),
    [
        (["--help"], {"pydantic", "rich", "ruamel.yaml", "pulumi"}),
        (
            ["validate", "--quick", "-c", EXAMPLES / "aws.yaml"],
            {"pulumi", "kubernetes", "boto3", "httpx"},
        ),
    ],
)
def test_quick_commands_load_no_heavy_library(arguments, spared):
    done = repot_in_a_process(*arguments)

    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "typer" in loaded, loaded & spared) == (0, True, set())


def test_shell_completes_commands():
    asked = {"_REPOT_COMPLETE": "complete_bash", "COMP_WORDS": "repot secret r", "COMP_CWORD": "2"}

    assert repot_in_a_process(**asked).stdout.split() == ["rotate", "rekey"]


def test_installed_plugin_is_listed_and_in_the_schema(tmp_path):
    path = {"PYTHONPATH": str(plugin.install(tmp_path))}

    info, schema = (
        repot_in_a_process(*it, **path).stdout for it in (["info", "--json"], ["schema"])
    )

    assert [(it["key"], it["problem"]) for it in json.loads(info)["plugins"]] == [
        ("datasette", None)
    ]
    assert "datasette" in json.loads(schema)["properties"]


def test_windows_is_told_at_once_to_use_wsl(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")

    with pytest.raises(SystemExit, match="Linux, macOS or WSL"):
        cli.main(["--help"])
    with pytest.raises(OSError, match="Linux, macOS or WSL"):
        repot.plan()
