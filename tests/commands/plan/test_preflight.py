"""A setting that can never work stops a plan, unless the deployment has it already."""

import base64
import json
from types import SimpleNamespace

import pytest

from repot.clouds.existing.cloud import ExistingCloud
from repot.commands.plan.preflight import require_deployable
from repot.config import ConfigError, load_config
from repot.model.stages import STAGES
from repot.state.stack_state import StackState
from tests.guard.states import resource, state

existing = ExistingCloud()

SIZES = {"cpu_limit": 1, "cpu_guarantee": 1, "mem_limit": "1G", "mem_guarantee": "1G"}
SOUND = {"display_name": "Sound", "description": "", "kubespawner_override": SIZES}
BROKEN = SOUND | {"display_name": "Broken", "kubespawner_override": SIZES | {"cpu_guarantee": 2}}
SHADOWED = {"name": "a", "image": "a:1", "urlslug": "auth/realms", "private": True}
PROFILES = "profiles.jupyterlab"


@pytest.fixture
def refused_keys(write_config, tmp_path):
    """Return the keys for which a plan is refused, given the settings that are deployed."""

    def refused_keys(changes, deployed=None, url=f"file://{tmp_path}/state"):
        states = dict.fromkeys(STAGES, StackState())
        if deployed is not None:
            text = json.dumps(load_config(write_config("existing", deployed)).revealed())
            data = {"nebari-config.yaml": base64.b64encode(text.encode()).decode()}
            inputs = {"metadata": {"name": "nebari-config-yaml"}, "data": data}
            states["services"] = state(resource("kubernetes:core/v1:Secret", "copy", inputs=inputs))
        path = write_config("existing", changes)
        deployment = SimpleNamespace(
            path=path,
            config=load_config(path),
            resolved=load_config(path),
            cloud=existing,
            is_deployed=deployed is not None,
            lock=SimpleNamespace(has_own_code=True),
            backend=SimpleNamespace(states=states, url=url),
            say=lambda *said: None,
        )
        try:
            require_deployable(deployment, STAGES, None)
        except ConfigError as error:
            return {".".join(each.key.split(".")[:3]) for each in error.problems}
        return set()

    return refused_keys


def test_new_deployment_is_refused_with_every_problem_at_once(refused_keys, tmp_path):
    (tmp_path / "file").touch()
    changes = {PROFILES: [BROKEN], "tf_extensions": [SHADOWED], "monitoring.minio_enabled": False}

    assert refused_keys(changes, url=f"file://{tmp_path}/file/state") == {
        f"{PROFILES}.0",
        "monitoring.minio_enabled",
        "state.url",
        "tf_extensions.0.urlslug",
    }


def test_running_deployment_still_plans_with_what_it_has_even_in_another_position(refused_keys):
    deployed = {PROFILES: [BROKEN], "tf_extensions": [SHADOWED]}

    assert refused_keys(deployed | {PROFILES: [SOUND, BROKEN]}, deployed) == set()


@pytest.mark.parametrize(
    "profiles",
    [[SOUND, BROKEN | {"description": "Edited"}], [BROKEN, BROKEN | {"description": "A twin"}]],
    ids=["edited", "added"],
)
def test_edited_or_added_profile_that_cannot_start_is_refused(refused_keys, profiles):
    assert refused_keys({PROFILES: profiles}, {PROFILES: [BROKEN]}) == {f"{PROFILES}.1"}
