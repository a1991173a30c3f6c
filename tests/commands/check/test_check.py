"""After a deploy, each pool has its minimum of Ready nodes."""

from types import SimpleNamespace

import pytest
from kubernetes import client

from repot.clients.kubernetes.cluster import Cluster
from repot.clouds.aws.cloud import AwsCloud
from repot.commands.check import checks
from repot.errors import RepotError
from repot.model.clouds.aws import GROUP_LABEL
from tests.guard.states import resource, state

aws = AwsCloud()


def node(group, ready="True"):
    return client.V1Node(
        metadata=client.V1ObjectMeta(labels={GROUP_LABEL: group, "other": "label"}),
        status=client.V1NodeStatus(
            conditions=[
                client.V1NodeCondition(type="DiskPressure", status="True"),
                client.V1NodeCondition(type="Ready", status=ready),
            ]
        ),
    )


def check(minimums, *answers):
    """Each answer is the cluster's nodes at one asking, or an error. The last one stays."""
    left = list(answers)

    def list_node(**_):
        answer = left.pop(0) if len(left) > 1 else left[0]
        if isinstance(answer, Exception):
            raise answer
        return SimpleNamespace(items=answer)

    cluster = Cluster.__new__(Cluster)
    cluster.core = SimpleNamespace(list_node=list_node)
    pools = [
        resource(
            "aws:eks/nodeGroup:NodeGroup",
            name,
            inputs={"nodeGroupName": name, "scalingConfig": {"minSize": minimum}},
        )
        for name, minimum in minimums.items()
    ]
    deployment = SimpleNamespace(
        cloud=aws,
        backend=SimpleNamespace(states={"cluster": state(*pools)}, redact=str),
        cluster=lambda: cluster,
        say=lambda *_: None,
    )
    checks.check(deployment, "cluster")
    return left


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(checks, "PAUSE_SECONDS", 0)


def test_pool_that_comes_up_empty_fails_by_name():
    with pytest.raises(checks.CheckFailedError, match=r"^The node pool user has 0 of 1 [^.]+\. Ch"):
        check({"general": 1, "user": 1, "worker": 0}, [node("general"), node("general")])


def test_node_that_is_not_ready_does_not_count():
    with pytest.raises(checks.CheckFailedError, match="general has 1 of 2 Ready"):
        check({"general": 2}, [node("general"), node("general", "False")])


def test_check_waits_for_the_cluster_and_then_for_its_nodes():
    filled = [node("general")]

    assert check({"general": 1}, RepotError("answered 401"), [], [], [], filled) == [filled]


def test_cluster_that_never_answers_fails_the_check():
    with pytest.raises(checks.CheckFailedError, match=r"cannot be checked\. It answered 401"):
        check({"general": 1}, RepotError("It answered 401."))


def test_cluster_is_not_asked_where_no_pool_has_a_minimum():
    answers = [RepotError("asked"), RepotError("asked again")]

    assert check({"user": 0}, *answers) == answers
