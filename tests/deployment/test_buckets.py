"""What is refused about a Vultr subscription before anything is applied."""

from types import SimpleNamespace

import pytest

from repot.deployment.buckets import require_possible
from repot.errors import RefusedError, RepotError
from repot.guard.plan import Plan, Step
from repot.model.buckets import BUCKET, SUBSCRIPTION
from repot.state.stack_state import StackState


def check(op, buckets_at):
    bucket = {"type": BUCKET, "custom": True, "replacementTrigger": buckets_at}
    deployment = SimpleNamespace(
        config=SimpleNamespace(object_storage=None, deployment_name="demo-dev"),
        backend=SimpleNamespace(states={"storage": StackState({"urn": bucket})}),
    )
    step = Step(stack="demo-dev.cluster", op=op, urn="urn", type=SUBSCRIPTION)
    require_possible(deployment, Plan(id="", steps=(step,)))


@pytest.mark.parametrize("op", ["delete", "replace"])
def test_subscription_goes_only_after_its_buckets_are_out_of_use(monkeypatch, op):
    monkeypatch.setenv("VULTR_API_KEY", "key")

    check(op, "s3 elsewhere us-east-1")
    with pytest.raises(RefusedError, match="`object_storage` deletes the subscription"):
        check(op, "vultr 2 4")


def test_missing_api_key_is_named_before_the_cluster_is_made(monkeypatch):
    monkeypatch.delenv("VULTR_API_KEY", raising=False)

    with pytest.raises(RepotError, match="Set VULTR_API_KEY"):
        check("create", None)
