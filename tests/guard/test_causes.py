from repot.config import load_config
from repot.engine.replay import Replayer
from repot.engine.state import StackState
from repot.guard.causes import with_keys
from repot.guard.plan import Step
from tests.components.conftest import Deployed
from tests.replaying import replay_stages
from tests.support import EXAMPLES


def test_each_step_gets_only_the_keys_that_caused_it(write_config):
    applied = replay_stages(EXAMPLES / "existing.yaml", Deployed())
    states = {
        stage: StackState({each.urn: vars(each) for each in (stack.root, *stack)})
        for stage, stack in applied.items()
    }
    changes = {"jupyterhub.overrides.hub.db.type": "mysql", "security.shared_users_group": False}
    path = write_config(changes=changes)
    named = [
        ("kubernetes:helm.sh/v3:Release", "jupyterhub"),
        ("keycloak:index/group:Group", "realm-users"),
        ("keycloak:index/group:Group", "realm-admin"),
    ]
    steps = [
        Step(
            stack="demo-dev.services", op="delete", urn=applied["services"][each].urn, type=each[0]
        )
        for each in named
    ]

    with Replayer(path, "demo-dev") as replayer:
        explained = with_keys(steps, load_config(path), states, replayer)

    assert [step.keys for step in explained] == [*((key,) for key in changes), ()]
