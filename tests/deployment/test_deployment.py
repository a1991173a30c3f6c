"""What opening a deployment refuses, given what its store holds."""

from types import SimpleNamespace

import pytest
from kubernetes.client import ApiException

from repot.clients.kubernetes.cluster import Cluster
from repot.config import load_config
from repot.config.lock import Identity, Lock, Record, write_lock
from repot.deployment.backend import Backend
from repot.deployment.open import open_deployment
from repot.errors import RefusedError, RepotError
from repot.model.stages import STAGES
from tests.guard.states import CLAIM, resource, state

CLUSTER = {"Kubernetes cluster": "one"}


@pytest.fixture
def store(write_config, monkeypatch):
    """A deployed store, in place of Pulumi, whose states and cluster a test may change."""
    path = write_config()
    lock = Lock(
        identity=Identity.of(load_config(path)),
        target=CLUSTER,
        state_url="file://nebari-config.state",
        secrets_provider="hashivault://key",
        looked_up={"domain": "in-state"},
    )
    write_lock(path, lock.model_copy(update={"looked_up": {"domain": "stale"}}))
    outputs = {"record": Record(identity=lock.identity, lock=lock).model_dump()}
    deployed = state(
        resource("pulumi:pulumi:Stack", "root", outputs=outputs), resource(CLAIM, "home")
    )
    held = SimpleNamespace(path=path, states=dict.fromkeys(STAGES, deployed), target=CLUSTER)
    monkeypatch.setattr(Backend, "find_stacks", lambda self: setattr(self, "stages", list(STAGES)))
    monkeypatch.setattr(Backend, "load", lambda self: self.states.update(held.states))
    monkeypatch.setattr("repot.clouds.existing.cloud.ExistingCloud.target", lambda *_: held.target)
    return held


def test_states_copy_of_the_lock_prevails_over_a_stale_file(store):
    assert open_deployment(store.path).lock.looked_up == {"domain": "in-state"}


def test_another_cluster_behind_the_same_context_is_refused(store):
    store.target = {"Kubernetes cluster": "two"}

    with pytest.raises(RefusedError, match=r"cluster one, but .* lead to two"):
        open_deployment(store.path)


def test_stack_whose_state_was_emptied_is_not_deployed_afresh(store):
    store.states["storage"] = state()

    with pytest.raises(RefusedError, match=r"demo-dev\.storage is empty"):
        open_deployment(store.path).require_no_unknown_platform()


@pytest.mark.parametrize("key", ["state.url", "state.secrets_provider"])
def test_editing_the_config_does_not_move_or_re_key_the_state(store, write_config, key):
    write_config(changes={key: "s3://elsewhere"})

    with pytest.raises(RepotError, match=f"`{key}` is s3://elsewhere"):
        open_deployment(store.path)


def test_lock_binds_nothing_while_the_stacks_are_empty(store, write_config):
    store.states = dict.fromkeys(STAGES, state())
    write_config(changes={"namespace": "prod"})

    assert open_deployment(store.path).lock.identity.keys["namespace"] == "prod"


def test_config_edited_after_planning_stops_the_deploy(store, write_config):
    deployment = open_deployment(store.path)
    write_config(changes={"monitoring.enabled": False})

    with pytest.raises(RefusedError, match="was edited after it was planned"):
        deployment.require_unedited()


def test_one_client_serves_until_the_cluster_turns_it_away(store, monkeypatch):
    monkeypatch.setattr(Cluster, "__init__", lambda self, *_: setattr(self, "_address", "there"))
    deployment = open_deployment(store.path)
    first = deployment.cluster()
    assert deployment.cluster() is first

    with pytest.raises(RepotError, match="401"), first.reaching():
        raise ApiException(401)

    assert deployment.cluster() is not first
