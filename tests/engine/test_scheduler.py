"""Stacks are worked on concurrently, within the limits of their order and of the machine."""

import threading

import pytest

from repot.engine.scheduler import Turns, run_concurrently
from repot.model.stages import STAGES, upstream


def test_independent_stacks_run_together_and_after_their_upstream():
    both = threading.Barrier(2, timeout=30)
    finished = []

    def work(stage, result_of):
        earlier = [result_of(each) for each in upstream(stage)]
        if stage in ("ingress", "storage"):
            both.wait()
        finished.append(stage)
        return len(earlier)

    results = run_concurrently(STAGES, work)

    assert results == {
        "cluster": 0,
        "addons": 1,
        "ingress": 2,
        "storage": 2,
        "identity": 3,
        "services": 5,
    }
    assert (finished[:2], finished[-1]) == (["cluster", "addons"], "services")


def test_failure_is_raised_and_no_later_stack_starts():
    started = []

    def work(stage, result_of):
        for each in upstream(stage):
            result_of(each)
        started.append(stage)
        if stage == "addons":
            raise ValueError("broken")

    with pytest.raises(ValueError, match="broken"):
        run_concurrently(STAGES, work)
    assert started == ["cluster", "addons"]


SMALL = [{"type": "kubernetes:core/v1:Service"}, {"type": "random:index/randomId:RandomId"}]
SERVICES = [*SMALL, {"type": "keycloak:index/realm:Realm"}]


@pytest.mark.parametrize("cloud", ["aws:efs/fileSystem:FileSystem", "unheard-of:index:Thing"])
def test_a_clouds_provider_never_runs_beside_the_largest_stack(cloud):
    turns = Turns()

    with turns.of(SERVICES):
        assert turns.of([*SMALL, {"type": cloud}]).locked()
        assert not turns.of(SMALL).locked()
