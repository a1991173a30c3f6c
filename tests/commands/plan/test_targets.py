"""An update is limited to its steps only where the whole one would do nothing more."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from repot.commands.plan.targets import Targets, targets_of
from repot.engine.preview import Change, Preview
from repot.state.stack_state import StackState


def urn(name, type_="a:b:Thing"):
    return f"urn:pulumi:demo-dev.services::repot::{type_}::{name}"


def entry(name, *reads, after=(), **more):
    return {
        "urn": urn(name),
        "type": "a:b:Thing",
        "custom": True,
        "dependencies": list(map(urn, (*reads, *after))),
        "propertyDependencies": {"spec": list(map(urn, reads)), "name": None},
        **more,
    }


STATE = StackState.from_export(
    {
        "resources": [
            entry("realm"),
            entry("client", "realm"),
            entry("policy"),
            entry("hub", "client", after=["policy"]),
            entry("route", "hub"),
            entry("disk", protect=True),
            entry("unrelated"),
        ]
    }
)
UPDATE = Change("update", urn("hub"))
PREVIEW = Preview([UPDATE], STATE.outputs, frozenset(STATE.resources))


def declared(**dependencies):
    """What the program declares: the state's resources, some of them with other dependencies."""
    stored = {each: it["dependencies"] for each, it in STATE.resources.items()}
    given = {urn(name): list(map(urn, on)) for name, on in dependencies.items()}
    return [SimpleNamespace(urn=each, dependencies=on) for each, on in (stored | given).items()]


def test_update_in_place_refreshes_what_it_reads_and_all_data():
    assert targets_of(PREVIEW, STATE, declared(hub=["policy", "client"])) == Targets(
        updated=(urn("hub"),), refreshed=tuple(map(urn, ("realm", "client", "hub", "disk")))
    )


@pytest.mark.parametrize(
    "other",
    [
        *({"changes": [UPDATE, Change(op, urn("x"))]} for op in ("create", "replace", "delete")),
        {"changes": [UPDATE, Change("update", urn("x", "pulumi:providers:kubernetes"))]},
        {"changes": []},
        {"rewrites_state": True},
        {"outputs": {"address": "another"}},
    ],
)
def test_any_other_plan_goes_through_the_whole_stack(other):
    assert targets_of(replace(PREVIEW, **other), STATE, declared()) == Targets()


@pytest.mark.parametrize("changed", [{"route": []}, {"route": ["hub", "disk"]}, {"hub": ["realm"]}])
def test_plan_that_changes_what_a_resource_depends_on_goes_through_the_whole_stack(changed):
    assert targets_of(PREVIEW, STATE, declared(**changed)) == Targets()
