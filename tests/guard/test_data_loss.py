import pytest
from pulumi import automation as auto

from repot.engine.preview import Change, read_preview
from repot.errors import EngineError
from repot.guard.data_loss import Consent, losses, steps_of, unapproved_steps
from repot.guard.keep_data import retained_resources
from repot.guard.plan import PlanRefusedError, Refusal, make_plan
from repot.model.stages import STAGES
from tests.guard.states import CLAIM, RELEASE, SERVICE, resource, state, urn

STACK = "demo-dev.services"
OWNER = resource(
    "repot:kit:Chart", "hub", outputs={"holds": {f"{RELEASE}::hub": "the hub's users"}}
)
# Neither is protected, as after a crash in a run that had consent.
STATE = state(
    OWNER,
    resource(RELEASE, "hub", parent=OWNER["urn"]),
    resource(CLAIM, "home"),
    resource(SERVICE, "web"),
)
HUB, HOME, WEB = urn(RELEASE, "hub"), urn(CLAIM, "home"), urn(SERVICE, "web")


def fates(changes, found=STATE.resources):
    return {loss.label: loss.fate for loss in losses(changes, found, STATE)}


def test_deleting_or_replacing_data_is_a_loss_and_updating_it_is_not():
    changes = [Change("replace", HUB), Change("delete", HOME), Change("delete", WEB)]

    assert fates(changes) == {"hub": "replaced", "home": "deleted"}
    assert fates([Change("update", HUB), Change("update", HOME)]) == {}


def test_data_is_recognised_under_its_former_name():
    assert fates([Change("replace", urn(CLAIM, "homes"), was=HOME)]) == {"home": "replaced"}


def test_data_that_a_refresh_did_not_find_is_a_loss():
    assert fates([Change("create", HOME), Change("create", WEB)], found=[HUB]) == {
        "home": "missing"
    }


def planned(*changes, digest="config"):
    lost = losses(changes, STATE.resources, STATE)
    return make_plan(digest, steps_of(STACK, changes, lost), lost)


def test_data_loss_comes_first_then_replacements_and_deletions():
    ops = ("create", "update", "delete", "replace")
    plan = planned(*(Change(op, urn(SERVICE, op)) for op in ops), Change("delete", HOME))

    assert [(step.op, step.data) for step in plan.steps] == [
        ("delete", "home"),
        *((op, None) for op in ops[::-1]),
    ]


def test_refusal_says_whose_data_and_how_to_consent():
    with pytest.raises(PlanRefusedError) as refused:
        planned(Change("replace", HUB)).raise_if_refused()

    assert "Release hub would be replaced. It holds the hub's users." in str(refused.value)
    assert str(refused.value).endswith("--allow-data-loss hub")


def refusal(kind, about=HUB):
    return Refusal(label="hub", holds="users", urn=about, fate="replaced", kind=kind)


def test_each_flag_consents_only_to_its_own_kind_and_none_to_a_fixed_rule():
    every = [refusal(kind) for kind in ("data", "outage", "fixed")]

    assert [each.kind for each in Consent(["hub"], []).withheld(every)] == ["outage", "fixed"]
    assert [each.kind for each in Consent([], ["hub"]).withheld(every)] == ["data", "fixed"]
    with pytest.raises(PlanRefusedError) as refused:
        make_plan("config", [], every).raise_if_refused()
    assert "--allow" not in str(refused.value)


def test_label_does_not_spread_to_a_namesake_that_a_later_plan_finds():
    consent, namesake = Consent(["hub"], []), refusal("data", urn(CLAIM, "hub"))
    assert consent.withheld([refusal("data")]) == []

    assert [each.urn for each in consent.withheld([refusal("data"), namesake])] == [namesake.urn]


def test_plan_id_follows_the_config_and_the_steps_but_not_their_order():
    one, two = Change("update", WEB, ("spec",)), Change("update", HUB)

    assert planned(one, two).id == planned(two, one).id
    assert len({planned(one).id, planned(one, two).id, planned(one, digest="other").id}) == 3


def test_approval_covers_a_milder_step_but_no_new_or_worse_one():
    approved = planned(Change("replace", WEB), Change("update", HUB)).steps
    now = planned(Change("update", WEB), Change("replace", HUB), Change("update", HOME)).steps

    assert {step.urn for step in unapproved_steps(approved, now)} == {HUB, HOME}


def test_preview_that_lost_an_event_is_an_error_and_not_a_smaller_plan():
    with pytest.raises(EngineError, match="more to delete"):
        read_preview(STACK, [], {auto.OpType.DELETE: 1}, STATE)


def test_kept_data_keeps_what_it_rests_on_in_its_own_stack_and_upstream():
    provider = resource("pulumi:providers:kubernetes", "k8s")
    claim = resource(
        CLAIM, "home", dependencies=[urn(SERVICE, "nfs")], provider=f"{provider['urn']}::id"
    )
    states = dict.fromkeys(STAGES, state(resource(SERVICE, "web"))) | {
        "storage": state(provider, resource(SERVICE, "nfs"), claim, resource(SERVICE, "web"))
    }

    assert retained_resources("storage", states) == {provider["urn"], urn(SERVICE, "nfs"), HOME}
    assert retained_resources("cluster", states) == retained_resources("addons", states) == {WEB}
    assert retained_resources("ingress", states) == retained_resources("services", states) == set()


def test_one_edit_needs_one_consent_and_its_labels_still_serve():
    def refusal(name, *keys):
        return Refusal(label=name, holds="logs", urn=urn(RELEASE, name), fate="deleted", keys=keys)

    key = "monitoring.enabled"
    refusals = [refusal("loki", key), refusal("minio", key), refusal("hub", "jupyterhub.overrides")]

    with pytest.raises(PlanRefusedError) as refused:
        make_plan("", [], refusals).raise_if_refused()

    assert str(refused.value).endswith(f"add: --allow-data-loss hub --allow-data-loss {key}")
    assert Consent(["loki", "minio"], []).withheld(refusals) == refusals[2:]
    consent = Consent([key], [])
    assert consent.withheld(refusals) == refusals[2:]
    later = [refusal("loki"), refusal("grafana", key)]
    assert consent.withheld(later) == later[1:]
