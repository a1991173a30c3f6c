from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from repot.commands.plan import helm_checks
from repot.commands.recover import stuck_releases
from repot.deployment import helm_releases
from repot.engine.preview import Change
from repot.errors import RefusedError
from repot.guard.helm import holdings
from repot.migrate.releases import RELEASE
from repot.state.stack_state import StackState
from tests.manifests import claim, other, prometheus, revision, stateful_set

URN = f"urn:pulumi:demo-dev.services::repot::{RELEASE}::store"
INPUTS = {"name": "store", "namespace": "dev", "values": {"a": 1}}


@pytest.fixture
def running(monkeypatch):
    """A deployment with one release that has these revisions, the latest first."""

    def make(*history, live=(), others=None):
        histories = {"store": list(history), **(others or {})}
        monkeypatch.setattr(helm_releases, "read_histories", lambda *_: histories)
        monkeypatch.setattr(helm_releases.Installed, "_read", lambda *_: holdings(live, "dev"))
        monkeypatch.setattr(stuck_releases.shutil, "which", lambda name: name)
        entry = {"urn": URN, "type": RELEASE, "custom": True, "inputs": INPUTS}
        states = {"cluster": StackState(), "services": StackState({URN: entry})}
        return Mock(backend=Mock(states=states, redact=lambda text: text.replace("marker", "*")))

    return make


def losses(deployment, op=None, urn=URN):
    changes = [Change(op, urn, was=URN)] if op else []
    replay = [SimpleNamespace(urn=urn, plain=INPUTS, version="4.30.0")]
    declared = (lambda: replay) if op == "update" else pytest.fail
    return helm_checks.chart_losses(deployment, "services", changes, declared)


@pytest.mark.parametrize(("op", "fate"), [("delete", "deleted"), ("replace", "replaced")])
def test_release_that_was_given_storage_is_data(running, op, fate):
    stored = prometheus(volumeClaimTemplate=claim())

    (refusal,) = losses(running(revision(1, "deployed", stored)), op)

    assert (refusal.label, refusal.fate, refusal.holds) == ("store", fate, "the Prometheus x")
    assert losses(running(revision(1, "deployed", prometheus())), op) == []


def test_renamed_release_is_judged_by_its_new_declaration(running, monkeypatch):
    monkeypatch.setattr(helm_checks, "render", lambda inputs, *_: {urn: [] for urn in inputs})
    deployment = running(revision(1, "deployed", claim()), live=[claim()])

    (refusal,) = losses(deployment, "update", f"{URN}-renamed")

    assert (refusal.urn, refusal.detail) == (URN, "The claim disk would go.")


@pytest.mark.parametrize("rendered", ["no value marker", [claim(size="marker")]])
def test_update_that_cannot_be_judged_is_refused(running, monkeypatch, rendered):
    monkeypatch.setattr(helm_checks, "render", lambda inputs, *_: dict.fromkeys(inputs, rendered))

    (refusal,) = losses(running(revision(1, "deployed", claim()), live=[claim()]), "update")

    assert "could not be rendered" in refusal.detail
    assert "marker" not in refusal.detail


def test_going_back_from_an_upgrade_that_failed_loses_nothing(running, monkeypatch):
    good = stateful_set()
    monkeypatch.setattr(helm_checks, "render", lambda inputs, *_: {urn: [good] for urn in inputs})
    history = revision(2, "failed", stateful_set(size="9Gi")), revision(1, "deployed", good)

    assert losses(running(*history, live=[good, claim("data-db-0")]), "update") == []


@pytest.mark.parametrize(
    ("history", "is_missing"),
    [
        ([revision(1, "deployed", stateful_set(replicas=2))], True),
        ([revision(1, "failed", stateful_set(replicas=2), deleted="2025-01-01T00:00:00Z")], True),
        ([revision(1, "failed", stateful_set(replicas=2))], False),
        ([revision(2, "failed", claim()), revision(1, "deployed")], False),
        ([revision(2, "failed"), revision(1, "deployed", claim())], False),
    ],
)
def test_claim_is_missing_only_if_it_once_existed_and_is_still_wanted(running, history, is_missing):
    found = losses(running(*history, live=[claim("data-db-0")]))

    assert [(it.fate, "data-db-1" in it.detail) for it in found] == [("missing", True)] * is_missing


@pytest.mark.parametrize(
    ("status", "begun", "live", "remedy"),
    [
        ("pending-upgrade", [claim(), other("Service")], [claim()], "rolled back to revision 1"),
        ("pending-rollback", [claim()], [claim()], "rolled back to revision 1"),
        ("pending-upgrade", [claim(), claim("new")], [claim(), claim("new")], "new would go"),
        ("pending-upgrade", [claim(size="9Gi")], [claim(size="9Gi")], "cannot be made smaller"),
        ("pending-upgrade", [], [], "would make an empty claim disk"),
        ("failed", [claim()], [claim()], "failed. It is marked for the next deploy"),
    ],
)
def test_rollback_is_offered_only_where_it_touches_no_data(running, status, begun, live, remedy):
    deployment = running(revision(2, status, *begun), revision(1, "deployed", claim()), live=live)

    (repair,) = stuck_releases.stuck_releases(deployment)

    assert remedy in repair.message
    assert ("rolled back" in remedy) != ("next deploy" in repair.message)


def test_recovery_says_that_a_rollback_needs_helm(running, monkeypatch):
    deployment = running(revision(2, "pending-upgrade"), revision(1, "deployed"))
    monkeypatch.setattr(stuck_releases.shutil, "which", lambda _: None)

    assert "`helm` on PATH" in stuck_releases.stuck_releases(deployment)[0].message


def test_only_our_own_stuck_release_blocks_a_deploy(running):
    stuck = revision(1, "pending-install")

    stuck_releases.require_no_stuck_release(
        running(revision(1, "deployed"), others={"theirs": [stuck]})
    )
    with pytest.raises(RefusedError, match="repot recover"):
        stuck_releases.require_no_stuck_release(running(stuck))
