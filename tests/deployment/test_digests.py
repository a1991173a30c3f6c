"""`--changed-only` skips a stack only while the code that declares it is the same."""

import shutil

import pytest

from repot.config import load_config
from repot.deployment import digests
from tests.support import ROOT, example_path

IN_PROGRAM = ["components/kit/route.py", "stacks/program.py", "config/root.py", "model/releases.py"]


@pytest.fixture
def digest():
    def digest():
        digests.program_digest.cache_clear()
        return digests.code_digests(load_config(example_path("existing")))

    yield digest
    digests.program_digest.cache_clear()


def test_change_to_any_part_of_the_program_changes_its_digest(digest, tmp_path, monkeypatch):
    seen = [digest()]
    shutil.copytree(
        ROOT / "repot", tmp_path / "repot", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(digests, "files", lambda package: tmp_path / package)
    assert digest() == seen[0]

    for name in IN_PROGRAM:
        with (tmp_path / "repot" / name).open("a") as file:
            file.write("# edited\n")
        assert digest() not in seen, name
        seen.append(digest())
