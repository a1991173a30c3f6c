"""The engine in memory, on which unit tests run whole commands, agrees with the real one."""

import pytest

import repot
from repot.deployment.open import open_deployment
from repot.model.stages import STAGES
from tests.memory.platform import Platform
from tests.support import REMOVED, edited

pytestmark = [pytest.mark.live, pytest.mark.full]


@pytest.fixture(scope="module")
def in_memory(platform, tmp_path_factory):
    settings = edited(platform.settings, {"state": REMOVED})
    return Platform.deployed(tmp_path_factory.mktemp("memory"), settings)


def shape(state):
    """Return all that the commands' logic reads of a state's structure."""
    return {
        urn: (entry["parent"], bool(entry.get("protect")), state.data.get(urn))
        for urn, entry in state.managed.items()
    }


def assert_same_states(platform, in_memory):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in platform.environment.items():
            patch.setenv(name, value)
        states = open_deployment(platform.config).backend.states
    for stage in STAGES:
        assert shape(in_memory.state(stage)) == shape(states[stage]), stage


def test_first_deploy_gives_the_same_state(platform, in_memory):
    assert len(in_memory.labels("services")) > 100
    assert_same_states(platform, in_memory)


@pytest.mark.parametrize(
    ("changes", "status"),
    [({"theme.jupyterhub.hub_title": "Lab"}, 0), ({"monitoring.enabled": False}, 3)],
)
def test_edit_gives_the_same_plan(platform, in_memory, tmp_path, changes, status):
    with platform.trying(changes):
        real = platform.json("plan", status=status)
    with in_memory.copy_to(tmp_path / "copy").running() as copy:
        copy.edit(changes)
        ours = repot.plan(copy.config).as_json()

    def outline(plan):
        # Only a provider knows whether a change is an update or a replacement.
        steps = {(it["op"].replace("replace", "update"), it["urn"]) for it in plan["steps"]}
        return steps, {refusal["label"] for refusal in plan.get("refusals", ())}

    assert real["steps"]
    assert outline(ours) == outline(real)


@pytest.mark.parametrize("choice", ["keep_data", "delete_data"])
def test_teardown_leaves_the_same_state(platform, in_memory, choice):
    platform.json("destroy", "--yes", f"--{choice.replace('_', '-')}")
    with in_memory.running():
        repot.destroy(in_memory.config, **{choice: True})

    assert_same_states(platform, in_memory)
