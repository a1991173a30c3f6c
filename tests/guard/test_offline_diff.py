"""Plans that are made without a provider's own diff."""

from types import SimpleNamespace

import pytest

from repot.commands.check.runner import CHECK_NAMES
from repot.commands.deploy import rollout
from repot.commands.plan.planner import Planner
from repot.commands.plan.stack_planner import StagePlanner
from repot.config import load_config
from repot.engine.declaration import Declaration, Registration
from repot.engine.preview import Change, Preview
from repot.engine.replay import Replayer
from repot.errors import EngineError
from repot.guard.data_loss import losses
from repot.guard.offline_diff import in_a_new_cluster, with_replacements
from repot.model.properties import UNKNOWN, secret, urn_name
from repot.model.replacing import is_replacing, replacing_fields
from repot.model.stages import STAGES
from repot.state.edits import without_resources
from tests.guard.states import CLAIM, SERVICE, resource, state, urn
from tests.support import EXAMPLES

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
    monkeypatch.setattr("repot.model.replacing.replacing_paths", lambda _: ("pools.size",))

    assert replacing_fields("any", before, after) == (["pools.size"] if differs else [])


def test_difference_replaces_at_above_or_below_a_listed_path(monkeypatch):
    monkeypatch.setattr("repot.model.replacing.replacing_paths", lambda _: ("pools.disk",))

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


class Stacks:
    """A deployment with a cluster, a claim and a password, in place of the engine."""

    has_own_stacks = False
    path, lock = EXAMPLES / "local.yaml", None

    def __init__(self):
        self.config = load_config(self.path)
        self.states = dict.fromkeys(STAGES, state())
        self.states["cluster"] = self._with(resource(COMMAND, "cluster", id="same", created="then"))
        self.states["storage"] = self._with(resource(CLAIM, "home"), resource(PASSWORD, "kept"))
        self.backend, self.cloud = self, self
        self.really_replaces, self.applied = True, []

    def __getattr__(self, name):
        """What only checks or reports."""
        return lambda *_, **__: None

    def _with(self, *resources):
        return state(resource("pulumi:pulumi:Stack", "root", outputs={}), *resources)

    def live_environment(self, _):
        return {}

    def name(self, stage):
        return f"demo-dev.{stage}"

    def stack(self, stage):
        return SimpleNamespace(set_program_environment=lambda _: None)

    def forget(self, stage, urns):
        entries = list(self.states[stage].resources.values())
        self.states[stage] = state(*without_resources(entries, urns))

    def preview(self, stage):
        found, claim = frozenset(self.states[stage].resources), urn(CLAIM, "home")
        if stage == "cluster":
            return Preview([Change("replace", urn(COMMAND, "cluster"))], {}, found)
        if "cluster" not in self.applied:
            raise EngineError("The new cluster cannot be reached.")
        return Preview([] if claim in found else [Change("create", claim)], {}, found)

    def apply(self, stage):
        self.applied.append(stage)
        if stage == "cluster" and self.really_replaces:
            self.states[stage] = self._with(resource(COMMAND, "cluster", id="same", created="now"))


@pytest.fixture
def stacks(monkeypatch):
    made = Stacks()
    storage = declaration(declared(CLAIM, "home"), declared(PASSWORD, "kept"))
    monkeypatch.setattr(
        Replayer, "stack", lambda _, stage, *__: storage if stage == "storage" else declaration()
    )
    monkeypatch.setattr(StagePlanner, "_engine_preview", lambda _, stage, __: made.preview(stage))
    monkeypatch.setattr(rollout.Rollout, "_apply", lambda _, stage, __: made.apply(stage))
    monkeypatch.setattr(rollout, "remember_applied", lambda *_: None)
    monkeypatch.setattr("repot.commands.plan.planner.require_not_renamed", lambda _: None)
    monkeypatch.setattr(
        "repot.commands.plan.planner.require_verifiable_certificate", lambda _: None
    )
    monkeypatch.setattr("repot.commands.plan.planner.require_deployable", lambda *_: None)
    monkeypatch.setattr(rollout, "add_defences", lambda _: None)
    monkeypatch.setattr(rollout, "retain_volumes", lambda _: None)
    monkeypatch.setattr("repot.commands.plan.planner.config_digest", lambda _: "")
    monkeypatch.setattr("repot.commands.plan.stack_planner.chart_losses", lambda *_: [])
    monkeypatch.setattr("repot.commands.plan.planner.explained", lambda _, __, *judged: judged[:2])
    return made


@pytest.mark.parametrize("only", [(), ("cluster",)])
def test_consent_for_the_cluster_does_not_cover_what_is_in_it(stacks, only):
    planner = Planner(stacks, only, False, ["cluster"])

    plan = planner.combine(planner.plan_all())

    assert [(each.label, each.detail) for each in plan.refusals] == [
        ("home", "It goes with the cluster.")
    ]
    assert plan.deferred == ()
    assert [step.data for step in plan.steps] == (["cluster"] if only else ["cluster", "home"])


@pytest.mark.parametrize("really_replaces", [True, False])
def test_state_forgets_the_old_clusters_contents_only_once_it_is_replaced(stacks, really_replaces):
    stacks.really_replaces = really_replaces
    planner = Planner(stacks, (), False, ["cluster", "home"])
    planned = planner.plan_all()
    assert not planner.combine(planned).refused

    applied = rollout.Rollout(stacks, planner, planned, None, CHECK_NAMES, False).run()

    left = {urn_name(each) for each in stacks.states["storage"].managed}
    assert left == ({"kept"} if really_replaces else {"kept", "home"})
    assert [step.op for step in applied["storage"].steps] == ["create"] * really_replaces
