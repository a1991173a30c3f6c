"""What is said of pods, with a stand-in for the API server's answers."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from kubernetes import client as k8s

from repot.clients.kubernetes.cluster import Cluster
from repot.clients.kubernetes.pods import troubles
from repot.commands.deploy import pod_watch
from repot.commands.support import cluster_files
from repot.errors import EngineError


def pod(name, reason=None, message=None, owner="ReplicaSet", ended=None):
    last = ended and k8s.V1ContainerStateTerminated(exit_code=255, message=ended)
    container = SimpleNamespace(
        name="main",
        image="app:1",
        restart_count=int(bool(ended)),
        state=k8s.V1ContainerState(
            waiting=k8s.V1ContainerStateWaiting(reason=reason, message=message)
        ),
        last_state=k8s.V1ContainerState(terminated=last),
    )
    owners = [SimpleNamespace(kind=owner)] if owner else None
    return SimpleNamespace(
        metadata=SimpleNamespace(
            name=name, uid=name, namespace="dev", owner_references=owners, deletion_timestamp=None
        ),
        spec=SimpleNamespace(init_containers=None, containers=[container], node_name=None),
        status=SimpleNamespace(
            phase="Pending",
            conditions=None,
            init_container_statuses=None,
            container_statuses=[container],
        ),
    )


def cluster_with(pods, events=()):
    cluster = Cluster.__new__(Cluster)
    cluster._address, cluster.core = "here", Mock()
    cluster.core.list_namespaced_pod.return_value.items = pods
    cluster.core.list_namespaced_event.return_value.items = events
    return cluster


@pytest.mark.parametrize(
    ("stuck", "cause", "is_hopeless"),
    [
        (pod("a", "ErrImagePull", "no match for platform in manifest"), "cannot be pulled", True),
        (pod("a", "CrashLoopBackOff", ended="exec format error"), "status 255: exec format", True),
        (pod("a", "ErrImagePull", "401 Unauthorized"), "401", False),
        (pod("a", "CrashLoopBackOff", ended="no database yet"), "no database yet", False),
        (pod("a", "ContainerCreating"), "The pod a waits: 0/3 nodes are available.", False),
    ],
)
def test_stuck_pod_is_named_with_its_cause(stuck, cause, is_hopeless):
    about = SimpleNamespace(uid="a")
    event = SimpleNamespace(involved_object=about, message="0/3 nodes are available.")

    (found,) = troubles(cluster_with([stuck], [event]), "dev")

    assert (cause in found.message, found.is_hopeless) == (True, is_hopeless)


def test_a_users_own_pod_is_no_trouble_of_the_platforms():
    assert troubles(cluster_with([pod("jupyter-a", "InvalidImageName", owner=None)]), "dev") == []


@pytest.mark.parametrize("was_broken_before", [False, True])
def test_update_is_given_up_only_for_a_pod_of_its_own_making(monkeypatch, was_broken_before):
    broken = [pod("a", "InvalidImageName")]
    cluster, deployment = cluster_with([]), Mock()
    answers = [broken if was_broken_before else [], *[broken] * 5]
    deployment.cluster.return_value, deployment.backend.redact = cluster, str
    monkeypatch.setattr(pod_watch, "LOOK_EVERY_SECONDS", 0)
    watch = pod_watch._Watch(deployment, "services")

    def listing(*_, **__):
        if len(answers) == 1:
            watch.done.set()
        return SimpleNamespace(items=answers.pop(0))

    cluster.core.list_namespaced_pod.side_effect = listing
    watch.run()
    monkeypatch.setattr(pod_watch, "_Watch", lambda *_: watch)

    assert deployment.backend.stack().cancel.call_count == (not was_broken_before)
    with pytest.raises(EngineError, match="of the pod a"), pod_watch.watching_pods(deployment, "a"):
        raise EngineError("It timed out.")


def test_bundle_has_the_log_from_before_a_crash_and_survives_one_that_is_gone():
    cluster = cluster_with([pod("a", ended="crash"), pod("b")])
    logs = [SimpleNamespace(data=each) for each in (b"cause \xff", b"again")]
    cluster.core.read_namespaced_pod_log.side_effect = [*logs, k8s.ApiException(400, "Bad")]

    files = dict(cluster_files(cluster, "dev"))

    assert files["log/dev/a.txt"].splitlines()[1::2] == ["cause \ufffd", "again"]
    assert "cannot be had" in files["log/dev/b.txt"]
