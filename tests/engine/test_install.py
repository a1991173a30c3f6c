"""Getting a Pulumi CLI, with scripts in place of the SDK's installer."""

import pytest

from repot.engine import install
from repot.errors import RepotError

WRITES_A_CLI = """
import pathlib, sys
cli = pathlib.Path(sys.argv[1], "bin/pulumi")
cli.parent.mkdir(parents=True)
cli.write_text("#!/bin/sh\\necho v3.300.0")
cli.chmod(0o700)
"""


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(install, "INSTALLER", WRITES_A_CLI)
    monkeypatch.delenv(install.NO_DOWNLOAD_VARIABLE)
    install.pulumi_command.cache_clear()
    yield
    install.pulumi_command.cache_clear()


def test_missing_cli_is_installed_once_and_offered_to_the_shell(tmp_path):
    events = []

    install.ensure_cli(events.append)
    install.ensure_cli(events.append)

    assert (len(events), str(install.pulumi_command().version)) == (1, "3.300.0")
    assert install.search_path()["PATH"].startswith(f"{tmp_path}/.pulumi/versions/")


@pytest.mark.parametrize(
    ("script", "seconds", "cause"),
    [
        ("exit('no such host')", 60, "no such host"),
        ("import time; time.sleep(60)", 0.2, "no answer"),
    ],
)
def test_failed_download_says_why_and_what_to_do(monkeypatch, script, seconds, cause):
    monkeypatch.setattr(install, "INSTALLER", script)
    monkeypatch.setattr(install, "DOWNLOAD_SECONDS", seconds)

    with pytest.raises(RepotError, match=f"{cause}.*Install it by hand"):
        install.ensure_cli([].append)


def test_download_can_be_switched_off(monkeypatch):
    monkeypatch.setenv(install.NO_DOWNLOAD_VARIABLE, "1")

    install.ensure_cli(pytest.fail)

    with pytest.raises(RepotError, match="on PATH"):
        install.pulumi_command()
