"""What a released repot stored opens in this one, and its next deploy would lose nothing.

The cluster and the Keycloak that those states describe are gone, so nothing is refreshed.
"""

import subprocess

import pytest

from repot.config.lock import read_lock
from repot.engine.programs import kept_loaded
from repot.engine.replay import Replayer
from repot.engine.state import StoredAnswers
from repot.guard.judging import losses
from repot.model.stages import STAGES
from repot.operations.deployment.opening import Deployment
from repot.operations.plans.planner import Planner
from tests.live.stored import ENVIRONMENT, FOLDER

pytestmark = pytest.mark.live


@pytest.fixture(params=sorted(FOLDER.glob("*.tar.xz")), ids=lambda path: path.name)
def stored(request, tmp_path, monkeypatch):
    subprocess.run(["tar", "-xf", request.param, "-C", tmp_path], check=True)
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    with kept_loaded():
        yield Deployment(tmp_path / "nebari-config.yaml", None, check_target=False)


def test_stored_deployment_opens_and_keeps_all_its_data(stored):
    states = stored.backend.states
    assert stored.lock == read_lock(stored.path)
    assert all(states[stage].outputs for stage in STAGES)

    with Planner(stored, (), False, ()) as planner:
        for stage in STAGES[:-1]:
            changes = planner.stages.preview_as_stored(stage, refresh=False).changes
            assert losses(changes, states[stage].resources, states[stage]) == []

    # The engine could not preview this one without signing in to its realm.
    state = states["services"]
    with Replayer(stored.path, "demo-dev", stored.lock) as replayer:
        outputs = {stage: each.outputs for stage, each in states.items()}
        declared = replayer.stack("services", outputs, StoredAnswers(state))
    assert state.data.keys() <= {each.urn_in(state.resources) for each in declared}
