"""Sizes, outages and zones."""

from types import SimpleNamespace

import pytest

from repot.clouds.aws.cloud import AwsCloud
from repot.engine.preview import Change
from repot.guard import outages
from repot.guard.sizes import VOLUME, resizings
from repot.model.properties import UNKNOWN
from tests.guard.states import CLAIM, SERVICE, resource, state, urn

node_group = AwsCloud().node_group

NODES = "aws:eks/nodeGroup:NodeGroup"
GENERAL, USER = (
    node_group(NODES, {"nodeGroupName": name, "scalingConfig": {"minSize": 0}})
    for name in ("general", "user")
)
REPLACED = Change("replace", urn(NODES, "cluster-general"))


def claim(size):
    spec = {"resources": {"requests": {"storage": size}}, "storageClassName": "disks"}
    return {"metadata": {"name": "home"}, "spec": spec}


@pytest.mark.parametrize(
    ("was", "now", "expandable", "fates"),
    [
        ("200Gi", "200G", ["disks"], ["shrunk"]),
        ("1Ti", "900Gi", ["disks"], ["shrunk"]),
        ("900Gi", "1Ti", ["disks"], []),
        ("1024Gi", "1Ti", [], []),
        ("900Gi", "1Ti", [], ["grown"]),
    ],
)
def test_sizes_are_compared_as_quantities(was, now, expandable, fates):
    home = urn(CLAIM, "home")
    declared = [(home, SimpleNamespace(type=CLAIM, plain=claim(now)))]

    found = list(resizings(declared, {(CLAIM, "home"): claim(was)}, {home: "homes"}, expandable))

    assert [(each.fate, each.kind) for each in found] == [(fate, "fixed") for fate in fates]


@pytest.mark.parametrize(
    ("edit", "fates"),
    [
        ({"path": "/other"}, ["replaced"]),
        ({"server": "b"}, ["replaced"]),
        ({"server": UNKNOWN}, []),
    ],
)
def test_volume_is_not_pointed_at_another_export(edit, fates):
    def volume(**nfs):
        return {"metadata": {"name": "home"}, "spec": {"nfs": {"server": "a", "path": "/"} | nfs}}

    home = urn(VOLUME, "home")
    declared = [(home, SimpleNamespace(type=VOLUME, plain=volume(**edit)))]

    found = resizings(declared, {(VOLUME, "home"): volume()}, {home: "homes"}, [])

    assert [each.fate for each in found] == fates


@pytest.mark.parametrize(
    ("kind", "op", "fields", "is_outage"),
    [
        ("LoadBalancer", "delete", (), True),
        ("LoadBalancer", "replace", (), True),
        ("LoadBalancer", "update", ("spec.type",), True),
        ("LoadBalancer", "update", ("metadata.labels",), False),
        ("ClusterIP", "replace", (), False),
    ],
)
def test_losing_the_load_balancer_is_an_outage(kind, op, fields, is_outage):
    stored = state(resource(SERVICE, "web", inputs={"spec": {"type": kind}}))

    found = outages.load_balancer_outages([Change(op, urn(SERVICE, "web"), fields)], stored)

    assert [each.kind for each in found] == ["outage"] * is_outage


def pod(name, node, owner=None, phase="Running", claims=()):
    volumes = [{"persistentVolumeClaim": {"claimName": each}} for each in claims]
    return {
        "metadata": {"name": name, "ownerReferences": [{"kind": owner}] if owner else []},
        "spec": {"nodeName": node, "volumes": volumes},
        "status": {"phase": phase},
    }


def volume(claim, zone, namespace="dev"):
    rule = {"key": "topology.ebs.csi.aws.com/zone", "operator": "In", "values": [zone]}
    affinity = {"required": {"nodeSelectorTerms": [{"matchExpressions": [rule]}]}}
    spec = {"claimRef": {"name": claim, "namespace": namespace}, "nodeAffinity": affinity}
    return {"spec": spec, "status": {"phase": "Bound"}}


def occupancy(pods, volumes=()):
    nodes = [{"metadata": {"name": each.name, "labels": each.labels}} for each in (GENERAL, USER)]
    return outages.Occupancy(namespace="dev", nodes=nodes, pods=pods, volumes=volumes)


def test_only_pods_that_nothing_would_start_again_make_an_outage():
    cluster = occupancy(
        [
            pod("jupyter-ada", "user"),
            pod("dask-worker", "user", owner="Pod"),
            pod("finished", "user", phase="Succeeded"),
            pod("exporter", "user", owner="DaemonSet"),
            pod("hub", "general", owner="ReplicaSet"),
        ]
    )

    (found,) = outages.users_outage(REPLACED, USER, cluster)

    assert found.holds.endswith(": dask-worker, jupyter-ada")
    assert list(outages.users_outage(REPLACED, GENERAL, cluster)) == []


def test_update_stops_nodes_only_if_it_renews_them():
    assert outages.stops_nodes(Change("update", "", ("launchTemplate.version",)), USER)
    assert not outages.stops_nodes(Change("update", "", ("scalingConfig.maxSize",)), USER)


def test_group_has_the_disks_of_its_pods_and_general_also_the_unmounted_ones():
    cluster = occupancy(
        [pod("hub", "general", claims=["hub"]), pod("ada", "user", claims=["scratch"])],
        [
            volume("hub", "a"),
            volume("idle", "a"),
            volume("scratch", "b"),
            volume("x", "c", "other"),
        ],
    )

    assert cluster.zones_of_claims(GENERAL) == {"hub": {"a"}, "idle": {"a"}}
    assert cluster.zones_of_claims(USER) == {"scratch": {"b"}}


@pytest.mark.parametrize(
    ("disks", "offered", "kinds"),
    [("b", "b", []), ("b", "ab", ["fixed"]), ("b", "a", ["fixed"]), ("ab", "ab", ["outage"])],
)
def test_new_nodes_must_start_where_the_disks_are(disks, offered, kinds):
    zones = {f"claim-{zone}": {zone} for zone in disks}

    found = outages.stranding(REPLACED, GENERAL, zones, set(offered))

    assert [each.kind for each in found] == kinds
