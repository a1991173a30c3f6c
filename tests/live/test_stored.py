"""What a released repot stored opens in this one, and its next deploy would lose nothing.

The cluster and the Keycloak that those states describe are gone, so each stack is replayed.
`test_from_release.py` deploys over a running one.
"""

import subprocess

import pytest

from repot.config.lock import read_lock
from repot.deployment.open import open_deployment
from repot.engine.declaration import StoredAnswers
from repot.engine.fork_client import shared_fork_server
from repot.engine.replay import Replayer
from repot.guard.destinations import redirections
from repot.model.properties import reveal
from repot.model.stages import STAGES
from tests.live.stored import ENVIRONMENT, FOLDER

pytestmark = pytest.mark.live


@pytest.fixture(params=sorted(FOLDER.glob("*.tar.xz")), ids=lambda path: path.name)
def stored(request, tmp_path, monkeypatch):
    subprocess.run(["tar", "-xf", request.param, "-C", tmp_path], check=True)
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    with shared_fork_server():
        yield open_deployment(tmp_path / "nebari-config.yaml", None, check_target=False)


def test_stored_deployment_opens_and_keeps_all_its_data(stored):
    states = stored.backend.states
    assert stored.lock == read_lock(stored.path)
    assert all(states[stage].outputs for stage in STAGES)

    outputs = {stage: each.outputs for stage, each in states.items()}
    with Replayer(stored.path, "demo-dev", stored.lock) as replayer:
        for stage, state in states.items():
            declared = replayer.stack(stage, outputs, StoredAnswers(state))
            known = {each.urn_in(state.resources): each for each in declared}
            assert state.data.keys() <= known.keys()
            for urn in known.keys() & state.managed.keys():
                was, new = state.managed[urn], known[urn]
                assert was.get("replacementTrigger") == new.replacement_trigger
                assert list(redirections(reveal(was["inputs"]), new.plain)) == []
                assert name_of(reveal(was["inputs"])) == name_of(new.plain)


def name_of(inputs):
    return inputs.get("metadata", {}).get("name")
