"""The project's own files agree with each other."""

import re
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.support import ROOT


def test_requirements_pin_exactly_what_pyproject_asks_for():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    wanted = {each.name: each for group in groups for each in map(Requirement, group)}
    pins = dict(re.findall(r"^(\S+)==(\S+)$", (ROOT / "requirements.txt").read_text(), re.M))

    assert set(pins) == set(wanted) - {"pip"}
    assert [name for name, version in pins.items() if version not in wanted[name].specifier] == []


@pytest.mark.parametrize("folder", ["live", "adoption", "platform"])
def test_makefile_runs_every_live_test_file(folder):
    named = set(re.findall(rf"\$\({folder.upper()}\)/(\w+\.py)", (ROOT / "Makefile").read_text()))

    assert named == {path.name for path in (ROOT / "tests" / folder).glob("test_*.py")}
