"""A deployment that 0.5.0 imported moves to the stages' components, when 0.5.0 has cut it over."""

import sys

import pytest

from repot.model.stages import STAGES
from tests.live.released import assert_moved, resources

pytestmark = [pytest.mark.live, pytest.mark.full]


def test_bare_update_moves_every_resource(nebari, project, old_import, released):
    project.edit({"managed_by": "repot"})
    project.run(sys.executable, "-m", "repot", "deploy", "--yes", environment=released)
    stored = resources(project)

    for stage in STAGES:
        project.pulumi("up", "--yes", "--stack", f"{nebari.name}.{stage}")

    after = resources(project)
    assert after.keys() == stored.keys()
    assert_moved(stored, after)
    assert project.json("plan")["steps"] == []
