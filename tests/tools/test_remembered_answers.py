"""What a sandbox answers from memory must be what the command would have said."""

import subprocess
import sys
from pathlib import Path

import pytest

import tools.sandbox

STARTUP = Path(tools.sandbox.__file__).with_name("startup")
CLI = "import os, sys; print(os.urandom(8).hex()); sys.exit(int(os.environ.get('STATUS', 0)))"


@pytest.fixture
def aws(tmp_path):
    (tmp_path / "aws").write_text(CLI)
    (tmp_path / "site").mkdir()
    usual = {
        "HOME": str(tmp_path),
        "PYTHONPATH": f"{STARTUP}:{tmp_path / 'site'}",
        "SANDBOX_MEMORY": str(tmp_path / "memory"),
    }

    def run(*arguments, **variables):
        command = [sys.executable, tmp_path / "aws", *arguments]
        return subprocess.run(command, env=usual | variables, capture_output=True, text=True)

    return run


def test_repeated_question_is_asked_once(aws):
    # Memory lapses by the clock, which may happen between two of them.
    answers = {aws("eks", "get-token").stdout for _ in range(3)}

    assert len(answers) < 3
    assert "" not in answers


def test_other_commands_always_run(aws):
    assert aws("eks", "list-clusters").stdout != aws("eks", "list-clusters").stdout


def test_other_arguments_credentials_or_packages_get_a_new_answer(aws, tmp_path):
    answers = [
        aws("eks", "get-token"),
        aws("eks", "get-token", "--cluster-name", "other"),
        aws("eks", "get-token", AWS_PROFILE="other"),
    ]
    (tmp_path / "site/package").mkdir()
    answers.append(aws("eks", "get-token"))

    assert len({answer.stdout for answer in answers}) == 4


def test_failure_is_passed_on_and_forgotten(aws):
    failed, again = aws("eks", "get-token", STATUS="3"), aws("eks", "get-token")

    assert (failed.returncode, again.returncode) == (3, 0)
    assert failed.stdout != again.stdout
