"""`repot status`."""

import re
from datetime import date, timedelta

import pytest

import repot
from repot.model.releases import NEWEST_KUBERNETES, NEWEST_RELEASE
from repot.model.stages import STAGES
from repot.model.support import kubernetes_warnings, release_warnings
from tests.memory import cluster


def test_stack_with_an_operation_under_way_is_unfinished(platform):
    stored = platform.checkpoint("storage")
    stored["pending_operations"] = [{"type": "creating", "resource": stored["resources"][-1]}]

    stacks = repot.status(platform.config, checks=False).stacks

    others = {each.stack: each.condition for each in stacks if each.condition != "deployed"}
    assert (len(stacks), others) == (len(STAGES), {"demo-dev.storage": "unfinished"})


@pytest.mark.parametrize(
    ("version", "today", "expected"),
    [
        ("v1.35.2", date(2026, 11, 29), None),
        ("v1.35.2", date(2026, 11, 30), "project's support for Kubernetes 1.35 ends on 2027-02-28"),
        ("v1.35.2", date(2027, 2, 28), "ends on 2027-02-28"),
        ("v1.35.2+k3s1", date(2027, 3, 1), "ended on 2027-02-28"),
        ("v1.35.2-eks-0a1b2c3", date(2027, 3, 1), "EKS's standard support .* ends on 2027-03-27"),
        ("v1.35.2-gke.1000", date(2027, 1, 10), None),
        ("v1.37.0-gke.1000", date(2027, 10, 1), "project's support .* ends on 2027-10-28"),
        ("v1.9.0", date(2027, 1, 1), "1.9 is out of standard support"),
        ("v1.99.0", date(2027, 1, 1), None),
    ],
)
def test_kubernetes_gets_a_warning_from_90_days_before_its_end(version, today, expected):
    said = " ".join(kubernetes_warnings(version, today))

    assert re.search(expected, said) if expected else not said


def test_each_version_that_repot_can_make_has_an_end():
    assert list(kubernetes_warnings(NEWEST_KUBERNETES, date.max))


def test_release_gets_a_warning_from_90_days_before_its_end():
    end = NEWEST_RELEASE.supported_until

    def said(days_left):
        return " ".join(release_warnings(NEWEST_RELEASE, end - timedelta(days_left)))

    assert not said(91)
    assert f"ends on {end}" in said(90)
    assert f"ended on {end}" in said(-1)


def test_status_warns_of_an_old_release_and_of_the_version_that_the_cluster_runs(
    platform, monkeypatch, run
):
    answers = {"/version": {"gitVersion": "v1.31.4"}}
    monkeypatch.setattr(cluster, "discovery", lambda path, _: answers.get(path))

    _, out, _ = run("status", "--config", str(platform.config))

    assert "Release 2025.10 is out of support" in out
    assert "Kubernetes 1.31 is out of standard support" in out
    assert len(repot.status(platform.config, checks=False).support) == 1
