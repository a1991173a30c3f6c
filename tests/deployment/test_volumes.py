from types import SimpleNamespace
from unittest.mock import Mock

from kubernetes import client

from repot.clients.kubernetes.cluster import Cluster
from repot.deployment.volumes import retain_volumes, stranded_volumes
from repot.model.stages import STAGES
from repot.state.stack_state import StackState
from tests.guard.states import SERVICE, resource, state

ROOT = resource("pulumi:pulumi:Stack", "root", outputs={"details": {}})


def deployment_with(**states):
    states = dict.fromkeys(STAGES, StackState()) | states
    config = SimpleNamespace(namespace="dev", deployment_name="demo-dev")
    return Mock(backend=SimpleNamespace(states=states), config=config)


def test_no_cluster_is_asked_before_the_deployment_has_anything_in_one():
    deployment = deployment_with(cluster=state(ROOT))

    retain_volumes(deployment)

    assert stranded_volumes(deployment) == []
    deployment.cluster.assert_not_called()


def test_operator_without_rights_over_volumes_gets_a_warning():
    cluster = Cluster.__new__(Cluster)
    cluster._address, cluster.core, cluster.apps = "https://cluster", Mock(), Mock()
    cluster.core.list_namespaced_persistent_volume_claim.return_value.items = []
    cluster.apps.list_namespaced_stateful_set.return_value.items = []
    cluster.core.list_persistent_volume.side_effect = client.ApiException(403, "Forbidden")
    deployment = deployment_with(cluster=state(ROOT), addons=state(resource(SERVICE, "web")))
    deployment.cluster.return_value = cluster

    retain_volumes(deployment)

    kind, _, message = deployment.say.call_args.args
    assert kind == "warning"
    assert "could not be set to Retain" in message
    assert "403 Forbidden" in message
