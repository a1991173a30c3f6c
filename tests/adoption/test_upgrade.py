"""Lifting an older Nebari's holds."""

import pytest

from tests.adoption.nebari import get

pytestmark = [pytest.mark.live, pytest.mark.full]


def test_release_is_upgraded_with_its_data_and_nothing_stays_held(nebari, adopted, user):
    def claims():
        found = get("persistentvolumeclaims", f"--namespace={nebari.namespace}")["items"]
        return {each["metadata"]["uid"] for each in found}

    before = claims()
    assert adopted.json("upgrade", "--list")["steps"][0]["name"] == "release"

    adopted.run("repot", "upgrade", "--yes", "--skip-backup")

    assert adopted.settings["nebari_version"] == "2025.10.1"
    assert before <= claims()
    assert user.sign_in().status_code == 200
    assert adopted.json("plan") | {"id": ""} == {"id": "", "refused": False, "steps": []}
    assert "old software" in adopted.run("repot", "import", "--undo", "--yes", status=3).stderr
    assert adopted.leaks() == []
