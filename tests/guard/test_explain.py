from functools import cache

import pytest

from repot.config import load_config
from repot.engine.fork_server import replay
from repot.engine.replay import Request, planned_text
from repot.guard.explain import with_keys
from repot.guard.last_applied import former_configs, suspected_configs
from repot.guard.plan import Step
from repot.model.properties import urn_name
from repot.state.stack_state import StackState
from tests import support
from tests.components.conftest import Deployed
from tests.guard.states import CLAIM, RELEASE
from tests.replaying import replay_stages

GROUP = "keycloak:index/group:Group"
APPLIED = load_config(support.on_oldest("existing"), environ={})


class Forking:
    """A replayer that needs no process of its own."""

    def stack(self, stage, outputs, answers, config):
        return replay(Request(f"demo-dev.{stage}", config, planned_text(outputs, None), answers))


@cache
def deployed(example="existing"):
    declared = replay_stages(support.on_oldest(example), Deployed())
    return {
        stage: StackState({each.urn: vars(each) for each in (stack.root, *stack)})
        for stage, stack in declared.items()
    }


def keys_of(stage, named, config, states, notes):
    urns = {(each["type"], each["name"]): urn for urn, each in states[stage].resources.items()}
    steps = [
        Step(stack=f"demo-dev.{stage}", op="replace", urn=urns[each], type=each[0])
        for each in named
    ]

    def former(stage):
        return former_configs(stage, config, notes, states["services"])

    return [step.keys for step in with_keys(steps, config, states, Forking(), former)]


@pytest.mark.full
def test_each_step_gets_only_the_keys_that_caused_it(write_config):
    changes = {"jupyterhub.overrides.hub.db.type": "mysql", "security.shared_users_group": False}
    config = load_config(write_config(changes=changes | {"theme.jupyterhub.hub_title": "Lab"}))
    named = [(RELEASE, "jupyterhub"), (GROUP, "realm-users"), (GROUP, "realm-admin")]

    found = keys_of("services", named, config, deployed(), {})

    assert found == [*((key,) for key in changes), ()]


@pytest.mark.full
@pytest.mark.parametrize("noted", ["storage", "addons"])
def test_key_is_found_with_no_services_stack_from_its_own_note_or_an_earlier_one(
    write_config, noted
):
    config = load_config(write_config(changes={"storage.shared_filesystem": "1Gi"}))
    states = deployed() | {"services": StackState()}

    found = keys_of("storage", [(CLAIM, "home")], config, states, {noted: APPLIED.masked()})

    assert found == [("storage.shared_filesystem",)]


@pytest.mark.full
def test_stack_is_compared_with_what_it_applied_itself_and_not_with_services(write_config):
    alone = load_config(write_config(changes={"storage.shared_filesystem": "300Gi"}))

    found = keys_of("storage", [(CLAIM, "home")], APPLIED, deployed(), {"storage": alone.masked()})

    assert found == [("storage.shared_filesystem",)]


@pytest.mark.full
def test_no_label_stands_for_data_in_two_stacks():
    """Otherwise consent to what `--only` showed would let go of more in a whole deploy."""
    labels = [label for each in deployed().values() for label in set(map(urn_name, each.data))]

    assert len(labels) > 30
    assert [label for label in labels if labels.count(label) > 1] == []


def test_masked_value_is_no_change_unless_nothing_else_explains_a_refusal(write_config):
    config = load_config(write_config(changes={"jupyterhub.overrides.hub.db.type": "mysql"}))

    (former,) = former_configs("services", config, {"services": config.masked()}, StackState())
    (suspected,) = suspected_configs(config, StackState(), sizes=False)

    assert former == config.revealed()
    assert [key for key in former if former[key] != suspected[key]] == ["jupyterhub"]
