"""What all commands have in common."""

import sys

import pytest

import repot
from repot import cli
from tests.cli.running import repot_in_a_process
from tests.support import EXAMPLES, ROOT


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


def test_windows_is_told_at_once_to_use_wsl(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")

    with pytest.raises(SystemExit, match="Linux, macOS or WSL"):
        cli.main(["--help"])
    with pytest.raises(OSError, match="Linux, macOS or WSL"):
        repot.plan()


def test_every_command_has_its_code_and_its_tests_under_its_name():
    helpers = {"__init__", "application", "display", "progress", "sections"}
    helpers |= {"plan_output", "import_output"}
    names = {path.stem for path in (ROOT / "repot/cli").glob("*.py")} - helpers
    code = {path.stem for path in (ROOT / "repot/commands").iterdir()}
    tests = {path.stem for path in (ROOT / "tests/commands").rglob("test_*.py")}

    assert names - code == {"dev"}  # Its one subcommand is `keycloak_request`.
    assert {f"test_{name.rstrip('_')}" for name in names} <= tests
