"""The project's own files agree with each other."""

import re
import tomllib

from packaging.requirements import Requirement

from tests.support import ROOT


def test_requirements_pin_exactly_what_pyproject_asks_for():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    wanted = {each.name: each for group in groups for each in map(Requirement, group)}
    pins = dict(re.findall(r"^(\S+)==(\S+)$", (ROOT / "requirements.txt").read_text(), re.M))

    assert set(pins) == set(wanted) - {"pip"}
    assert [name for name, version in pins.items() if version not in wanted[name].specifier] == []
