"""Each config key is edited in turn. Its plan keeps all data, or is refused and names the key.

The stacks that a key reaches are replayed against the real state, and `inventory` says what would
remain. Wherever something would go, or its inputs change, `repot plan` itself is run. On `aws`,
only the keys that its own resources read are edited, and the rest are left to `existing`.
"""

import json
import os
import subprocess
from dataclasses import dataclass, field

import pytest

from repot.config import load_config, validate_config
from repot.deployment.open import open_deployment
from repot.engine.declaration import StoredAnswers
from repot.engine.fork_server import preload
from repot.errors import RepotError
from repot.model.stages import SERVICES_ONLY_KEYS, STAGES
from tests.live.inventory import inventory
from tests.replaying import replay_stage
from tests.stacks.test_every_key import AWS, GITHUB, GIVEN, another, cases

pytestmark = [pytest.mark.live, pytest.mark.full]

PROVIDER = os.environ.get("SANDBOX_PROVIDER", "existing")
READ_ON_AWS = (AWS, "namespace", "nebari_version", "project_name", "provider", "storage")
OPTIONAL = {
    "argo_workflows.enabled": True,
    "jhub_apps.enabled": True,
    "monitoring.enabled": True,
    "security.authentication": GITHUB,
    "security.shared_users_group": True,
}
# The usual edit of these is harmless, and so would prove little.
HARMFUL = {
    "jupyterhub.overrides": {"hub": {"db": {"type": "sqlite-memory"}}},
    "monitoring.overrides.minio": {"persistence": {"enabled": False}},
    "security.keycloak.overrides": {"postgresql": {"persistence": {"enabled": False}}},
    "storage.conda_store": "1Gi",
    "patches": {"storage": {"PersistentVolume/home": {"spec": {"nfs": {"path": "/other"}}}}},
}


def edits():
    for example, key, default in (case.values for case in cases()):
        if PROVIDER == "aws":
            if key.partition(".")[0] in READ_ON_AWS:
                yield pytest.param(key, default, None, id=key)
        elif example == "existing":
            yield pytest.param(key, default, None, id=key)
    if PROVIDER != "aws":
        yield from (pytest.param(k, None, v, id=f"{k} harmful") for k, v in HARMFUL.items())


@dataclass
class Effect:
    stages: list = field(default_factory=list)  # Those that change.
    lost: list = field(default_factory=list)
    touched: set = field(default_factory=set)  # URNs, which only a provider can judge.


class Sweep:
    def __init__(self, platform):
        self.platform = platform
        deployment = open_deployment(platform.config)
        self.states, self.lock = deployment.backend.states, deployment.lock
        self.outputs = {stage: state.outputs for stage, state in self.states.items()}
        self.before = {stage: self.replay(stage, self.outputs) for stage in STAGES}

    def replay(self, stage, outputs):
        answers = StoredAnswers(self.states[stage])
        return replay_stage(self.platform.config, stage, outputs, answers, self.lock)

    def effect(self, key):
        found, outputs = Effect(), dict(self.outputs)
        for stage in ["services"] if key.partition(".")[0] in SERVICES_ONLY_KEYS else STAGES:
            try:
                after = self.replay(stage, outputs)
            except RepotError:  # Nothing can be said to remain.
                return Effect([*found.stages, stage], ["everything"])
            outputs[stage] = after.exports
            was, now = inventory(self.before[stage]), inventory(after)
            lost = [each for each in was if each not in now]
            touched = {
                was[each].urn for each in was.keys() & now if shape(was[each]) != shape(now[each])
            }
            if lost or touched or after.exports != self.before[stage].exports:
                found = Effect([*found.stages, stage], found.lost + lost, found.touched | touched)
        return found

    def judge(self, key, changes, *flags):
        with self.platform.trying(changes):
            if errors := validate_config(self.platform.config).errors:
                assert any(each.key.startswith(key) for each in errors), errors
                return "invalid"
            effect = self.effect(key)
            if not (effect.lost or effect.touched):
                return "kept"
            only = [f"--only={stage}" for stage in effect.stages]
            command = ["repot", "plan", "--json", "-c", self.platform.config, *only, *flags]
            done = subprocess.run(command, capture_output=True, text=True, timeout=900)
        if done.returncode == 3:
            refusals = json.loads(done.stdout or "{}").get("refusals", ())
            said = [" ".join(each["keys"]) for each in refusals] or [done.stderr.splitlines()[-1]]
            assert all(any(key in each for key in changes) for each in said), done.stderr
            return "refused"
        assert done.returncode == 0, done.stderr
        steps = json.loads(done.stdout)["steps"]
        gone = {step["urn"] for step in steps if step["op"] in ("delete", "replace")}
        assert [*effect.lost, *(gone & effect.touched)] == [], "not refused"
        return "updated"


def shape(resource):
    """A release's values count through the claims that they render."""
    inputs = None if resource.type.endswith(":Release") else resource.plain
    return inputs, resource.replacement_trigger


@pytest.fixture(scope="module")
def sweep(platform):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in platform.environment.items():
            patch.setenv(name, value)
        # One key of these can be edited only where all are written out.
        block, key = (AWS, "node_groups") if PROVIDER == "aws" else ("existing", "node_selectors")
        platform.edit({f"{block}.{key}": load_config(platform.config).revealed()[block][key]})
        before = platform.settings
        platform.edit(OPTIONAL)
        if platform.settings != before:
            platform.json("deploy", "--yes", "--only", "services")
        preload(("repot.stacks.services", "pulumi_keycloak.openid"))
        if PROVIDER == "aws":
            preload(
                f"pulumi_aws.{service}"
                for service in ("autoscaling", "ec2", "ecr", "efs", "eks", "iam", "resourcegroups")
            )
        yield Sweep(platform)


@pytest.mark.parametrize(("key", "default", "harmful"), list(edits()))
def test_edit_keeps_all_data_or_is_refused_by_its_key(sweep, key, default, harmful):
    value = harmful or another(key, OPTIONAL.get(key, default))

    verdict = sweep.judge(key, GIVEN.get(key, {}) | {key: value})

    print(verdict)
    assert not harmful or verdict == "refused"


def test_sweep_fails_where_the_guard_lets_data_go(sweep):
    key = "security.shared_users_group"

    with pytest.raises(AssertionError, match="not refused"):
        sweep.judge(key, {key: False}, "--allow-data-loss=realm-users")
