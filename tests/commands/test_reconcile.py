from unittest.mock import Mock

import pytest

import repot
from repot.commands import reconcile

STEP = repot.Step(stack="a.services", op="update", urn="urn", type="type")


@pytest.fixture
def deploy(monkeypatch):
    plan = repot.Plan(id="abc", steps=(STEP,))
    stand_ins = {
        "plan": plan,
        "deploy": plan,
        "chart_drift": [],
        "grant_drift": [],
        "open_deployment": None,
    }
    for name, result in stand_ins.items():
        monkeypatch.setattr(reconcile, name, Mock(return_value=result))
    return reconcile.deploy


@pytest.mark.parametrize(
    ("arguments", "outcome"),
    [
        ({}, "awaiting-approval"),
        ({"approve": "old"}, "refused"),
        ({"approve": "abc\n"}, "applied"),
        ({"mode": "report"}, "pending"),
        ({"mode": "auto"}, "applied"),
    ],
)
def test_it_deploys_only_when_the_mode_or_an_approval_says_so(deploy, arguments, outcome):
    result = repot.reconcile(**arguments)

    assert (result.outcome, result.id, deploy.called) == (outcome, "abc", outcome == "applied")


def test_deploy_is_held_to_the_approved_plan(deploy):
    repot.reconcile(approve="abc")

    assert deploy.call_args.kwargs["plan_id"] == "abc"


def test_failure_is_an_outcome_whose_status_stays_small(deploy):
    deploy.side_effect = repot.EngineError("x" * 2**21)

    status = repot.reconcile(mode="auto").status()

    assert (status["outcome"], len(str(status)) < 5000) == ("failed", True)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"mode": "automatic"}, "no mode"),
        ({"mode": "report", "approve": "abc"}, "no effect"),
        ({"delete_data": True}, "--teardown"),
        ({"outputs": ["ingress.host"]}, "Give both"),
        ({"outputs": ["host"], "outputs_to": "a"}, "must be like"),
        ({"status_to": "A b"}, "NAME or"),
        ({"status_to": "a", "publish_here": True}, "NAMESPACE/NAME"),
    ],
)
def test_wrong_arguments_stop_it_before_any_work(deploy, arguments, said):
    with pytest.raises(repot.RepotError, match=said):
        repot.reconcile(**arguments)
    assert not reconcile.plan.called
