"""An AWS deployment of an older release, whose software repot's differs from."""

import pytest

from repot.migrate.known_differences import is_locked_down
from tests.adoption.snapshot import assert_only_holes_were_closed
from tests.live.safe_state import assert_realms_are_defended

pytestmark = [pytest.mark.live, pytest.mark.full]

HOME_DIRECTORIES = (":FileSystem", ":MountTarget", ":PersistentVolume", ":PersistentVolumeClaim")


def test_import_adopts_the_file_system_and_names_the_held_stacks(nebari, report):
    file_systems = [each for each in report["adopted"] if "aws_efs_file_system" in each["address"]]

    assert (report["unknown"], report["problems"]) == ([], [])
    assert len(file_systems) == 1
    assert f"{nebari.name}.services" in report["held"]


def test_plan_only_updates_and_lists_held_changes_apart(report, first_plan):
    assert {step["op"] for step in first_plan["steps"]} <= {"update"}
    in_held = [step["urn"] for step in first_plan["steps"] if step["stack"] in report["held"]]
    assert set(map(is_locked_down, in_held)) == {True}
    assert {step["stack"] for step in first_plan["held"]} == set(report["held"])


def test_not_even_a_held_change_would_lose_the_home_directories(first_plan):
    assert [
        step["urn"]
        for step in first_plan["steps"] + first_plan["held"]
        if step["op"] in ("delete", "replace") and step["type"].endswith(HOME_DIRECTORIES)
    ] == []


def test_cutover_closes_the_public_holes_and_restarts_nothing(
    nebari, adopted, before, look, user, root
):
    assert_only_holes_were_closed(nebari, before, look())
    assert_realms_are_defended(root)
    assert adopted.json("plan")["steps"] == []
    assert user.sign_in().status_code == 200


def test_plain_pulumi_refuses_a_held_stack(nebari, adopted):
    stack = f"{nebari.name}.services"

    done = adopted.pulumi("up", "--yes", "--skip-preview", "--stack", stack, status=None)

    assert "is held" in done.stdout + done.stderr


def test_destroy_does_not_delete_what_no_deploy_could_bring_back(adopted):
    refusal = adopted.run("repot", "destroy", "--yes", "--keep-data", status=3).stderr

    assert "held stacks" in refusal


def test_no_secret_is_printed_or_stored_in_clear(adopted):
    assert adopted.leaks() == []
