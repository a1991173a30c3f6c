import pytest

from repot.guard.helm import UnforeseeableError, as_upgraded, harms, holdings
from repot.model.properties import UNKNOWN
from tests.manifests import claim, other, prometheus, stateful_set

STORED = prometheus(volumeClaimTemplate={"spec": claim()["spec"]})


def judged(before, after, live=None):
    before, after, live = (
        holdings(filter(None, [each]), "dev") for each in (before, after, live or before)
    )
    return list(harms(before, after, live))


@pytest.mark.parametrize(
    ("before", "after", "named"),
    [
        (claim(), None, "claim disk"),
        (claim(), claim("renamed"), "claim disk"),
        (claim(), claim(namespace="elsewhere"), "claim disk"),
        (claim(), claim(annotations={"helm.sh/hook": "pre-install"}), "claim disk"),
        (stateful_set(), stateful_set("renamed"), "data-db-0"),
        (stateful_set(volume=None), None, "StatefulSet db"),
        (stateful_set(), stateful_set(volume=None), "data-db-0"),
        (stateful_set(), stateful_set(volume="renamed"), "data-db-0"),
        (stateful_set(), stateful_set(ordinals={"start": 1}), "data-db-0"),
        (stateful_set(replicas=2), stateful_set(replicas=1, when_scaled="Delete"), "data-db-1"),
        (stateful_set(replicas=2, when_scaled="Delete"), stateful_set(), "data-db-1"),
        (other("CustomResourceDefinition"), None, "CRD x"),
        (other("CephFilesystem", "ceph.rook.io/v1"), None, "CephFilesystem x"),
        (STORED, prometheus(), "Prometheus x"),
        (STORED, prometheus(**STORED["spec"]["storage"], emptyDir={}), "Prometheus x"),
    ],
)
def test_what_an_update_would_lose_is_named(before, after, named):
    (harm,) = judged(before, after)

    assert named in harm.what
    assert not harm.shrinks


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (claim(), claim(size="8192Mi", namespace="dev")),
        (claim(), claim(size="10G")),
        (stateful_set(replicas=2), stateful_set(replicas=0)),
        (stateful_set(when_scaled="Delete"), stateful_set(when_scaled="Delete", replicas=3)),
        (stateful_set(volume=None), stateful_set()),
        (other("Deployment", "apps/v1"), None),
        (prometheus(), STORED),
    ],
)
def test_update_that_keeps_all_data_passes(before, after):
    assert judged(before, after) == []


@pytest.mark.parametrize("make", [claim, stateful_set])
def test_smaller_claim_is_told_apart(make):
    assert [each.shrinks for each in judged(make(), make(size="8G"))] == [True]


def test_scaling_by_hand_counts_only_where_helm_would_undo_it():
    live = stateful_set(when_scaled="Delete", replicas=2)
    fixed, autoscaled = (stateful_set(when_scaled="Delete", replicas=n) for n in (1, None))

    assert "data-db-1" in judged(fixed, fixed, live)[0].what
    assert judged(autoscaled, autoscaled, live) == []


def test_unknown_text_is_taken_to_differ_from_every_earlier_one():
    inputs, live = {"values": {"name": UNKNOWN, "list": [UNKNOWN], "kept": 1}}, {"name": "old"}

    one, two = (as_upgraded(inputs, live)["values"] for _ in range(2))

    assert len({one["name"], two["name"], one["list"][0], "old", UNKNOWN}) == 5
    assert one["kept"] == 1


@pytest.mark.parametrize(
    ("inputs", "named"),
    [
        ({"values": {"persistence": {"enabled": UNKNOWN}}}, "values.persistence.enabled"),
        ({"values": {"persistence": UNKNOWN}}, "values.persistence"),
        ({"values": UNKNOWN}, "values"),
        ({"repositoryOpts": {"repo": UNKNOWN}}, "repositoryOpts"),
        ({"postrender": "kustomize"}, "postrender"),
    ],
)
def test_update_that_cannot_be_foreseen_says_why(inputs, named):
    with pytest.raises(UnforeseeableError, match=f"`{named}`"):
        as_upgraded(inputs, {"persistence": {"enabled": True}})


@pytest.mark.parametrize(
    ("inputs", "values"),
    [
        ({"values": {"a": None, "b": 1}, "allowNullValues": True}, {"a": None, "b": 1}),
        ({"values": {"a": None, "b": 1}}, {"b": 1}),
        ({"values": {"b": 1}, "reuseValues": True}, {"live": 1, "b": 1}),
        ({"values": {}}, {"live": 1}),
        ({"values": {}, "resetValues": True}, {}),
    ],
)
def test_values_are_worked_out_as_helm_will(inputs, values):
    assert as_upgraded(inputs, {"live": 1})["values"] == values
