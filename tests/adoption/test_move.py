"""A deployment that 0.5.0 imported moves to the stages' components, when the cutover is pending."""

import pytest

from tests.adoption.snapshot import assert_only_holes_were_closed
from tests.live.released import assert_moved, resources

pytestmark = [pytest.mark.live, pytest.mark.full]


def test_cutover_moves_every_resource_and_restarts_nothing(
    nebari, project, old_import, before, look
):
    project.edit({"managed_by": "repot"})
    stored = resources(project)

    applied = project.json("deploy", "--yes")

    assert {step["op"] for step in applied["steps"]} <= {"update"}
    after = resources(project)
    assert after.keys() == stored.keys()
    assert_moved(stored, after)
    assert_only_holes_were_closed(nebari, before, look())
    assert project.json("plan")["steps"] == []
