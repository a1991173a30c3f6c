"""Plans that are made without a provider's own diff."""

import pytest

from repot.engine.declaration import Declaration, Registration
from repot.engine.preview import Change
from repot.guard.data_loss import losses
from repot.guard.offline_diff import in_a_new_cluster, with_replacements
from repot.model.properties import UNKNOWN, secret, urn_name
from repot.model.replacements import is_replacing, replacing_fields
from tests.guard.states import CLAIM, SERVICE, resource, state, urn

COMMAND, PASSWORD = "command:local:Command", "random:index/randomPassword:RandomPassword"
PROVIDER, REALM = "pulumi:providers:command", "keycloak:index/realm:Realm"


def declared(kind, name, inputs=None, **more):
    blank = dict.fromkeys(("parent", "provider", "version"), "")
    blank |= {key: [] for key in ("dependencies", "ignore_changes", "aliases")}
    return Registration(
        urn=urn(kind, name),
        type=kind,
        name=name,
        custom=True,
        protect=False,
        inputs=inputs or {},
        property_dependencies={},
        replacement_trigger=None,
        **blank | more,
    )


def declaration(*resources):
    return Declaration(
        root=declared("pulumi:pulumi:Stack", ""), resources=[*resources], warnings=[]
    )


@pytest.mark.parametrize(
    ("before", "after", "differs"),
    [
        ({"pools": [{"size": "a", "count": 1}]}, {"pools": [{"size": "a", "count": 2}]}, False),
        ({"pools": [{"size": "a"}]}, {"pools": [{"size": "b"}]}, True),
        ({"pools": [{"size": "a"}]}, {"pools": secret([{"size": "a"}])}, False),
        ({"pools": [{"size": "a"}]}, {"pools": UNKNOWN}, True),
        ({"pools": [{"size": "a"}]}, {}, True),
        ({"pools": [{"size": ""}]}, {}, False),
    ],
)
def test_only_a_listed_input_replaces(monkeypatch, before, after, differs):
    monkeypatch.setattr("repot.model.replacements.replacing_paths", lambda _: ("pools.size",))

    assert replacing_fields("any", before, after) == (["pools.size"] if differs else [])


def test_difference_replaces_at_above_or_below_a_listed_path(monkeypatch):
    monkeypatch.setattr("repot.model.replacements.replacing_paths", lambda _: ("pools.disk",))

    assert is_replacing("any", "pools.0.disk.size", 1, 2)
    assert is_replacing("any", "pools", None, [{"disk": 1}])
    assert not is_replacing("any", "pools", None, [{"count": 1}])
    assert not is_replacing("any", "pools.0.count", 1, 2)


@pytest.mark.parametrize(
    ("setting", "ignored", "op"),
    [(UNKNOWN, [], "replace"), ("known", [], "update"), (UNKNOWN, ["triggers"], "update")],
)
def test_update_is_a_replacement_where_the_provider_was_not_asked(setting, ignored, op):
    stored = state(resource(COMMAND, "cluster", inputs={"triggers": ["old"]}))
    reference = f"{urn(PROVIDER, 'own')}::id"
    now = declaration(
        declared(PROVIDER, "own", {"endpoint": setting}),
        declared(
            COMMAND, "cluster", {"triggers": ["new"]}, provider=reference, ignore_changes=ignored
        ),
    )

    changes = with_replacements([Change("update", urn(COMMAND, "cluster"))], lambda: now, stored)

    assert [each.op for each in changes] == [op]
    assert len(losses(changes, stored.resources, stored)) == (op == "replace")


def test_new_cluster_gets_everything_again_and_the_rest_is_judged_by_its_inputs():
    filled = {"length": 32, "special": True, "__defaults": ["special"]}
    stored = state(
        resource(CLAIM, "home"),
        resource(SERVICE, "dropped"),
        resource(REALM, "realm"),
        resource(PASSWORD, "same", inputs=filled),
        resource(COMMAND, "edited", inputs={"create": "a", "triggers": ["a"]}),
        resource(COMMAND, "other", inputs={"triggers": ["a"]}),
    )
    now = declaration(
        declared(CLAIM, "renamed", former_urns=[urn(CLAIM, "home")]),
        declared(SERVICE, "added"),
        declared(REALM, "realm"),
        declared(PASSWORD, "same", {"length": 32}),
        declared(COMMAND, "edited", {"create": "b", "triggers": ["a"]}),
        declared(COMMAND, "other", {"triggers": ["b"]}),
    )

    changes = list(in_a_new_cluster(now, stored))

    assert {urn_name(each.urn): each.op for each in changes} == {
        "renamed": "replace",
        "added": "create",
        "realm": "replace",
        "edited": "update",
        "other": "replace",
        "dropped": "delete",
    }
    assert {each.label for each in losses(changes, stored.resources, stored)} == {
        "home",
        "realm",
        "other",
    }
