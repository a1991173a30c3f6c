"""A deployment with held stacks, which 0.5.0 imported, moves when an upgrade lifts the holds."""

import pytest

from tests.live.released import assert_moved, resources

pytestmark = [pytest.mark.live, pytest.mark.full]


def test_held_stack_keeps_its_urns_until_the_upgrade_moves_them(project, old_import, user):
    project.edit({"managed_by": "repot"})
    stored = resources(project)

    applied = project.json("deploy", "--yes")

    assert {step["op"] for step in applied["steps"]} <= {"update"}
    held = {key: it["urn"] for key, it in resources(project).items() if key[0] == "services"}
    assert held == {key: it["urn"] for key, it in stored.items() if key[0] == "services"}

    upgrade = project.json("upgrade", "release", "--yes", "--skip-backup")

    changed = {step["urn"].split("::")[-1] for step in upgrade["plan"]["steps"]}
    after = resources(project)
    unchanged = {key: it for key, it in stored.items() if key[1].partition("/")[2] not in changed}
    assert_moved(unchanged, after)
    assert [key for key, it in stored.items() if it.get("protect") and key not in after] == []
    assert user.sign_in().status_code == 200
