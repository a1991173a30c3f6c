"""Disks outlast their claims."""

import pytest

from tests.live.workloads import (
    claims,
    consent,
    delete_claim,
    eventually,
    make_claim,
    pods_mounting,
    start_reader,
)

pytestmark = [pytest.mark.live, pytest.mark.full]

HOME, HUB = "jupyterhub-dev-share", "hub-db-dir"
ACCOUNTS = "data-keycloak-postgresql-0"


def named(core, part):
    (name,) = (each for each in claims(core) if part in each)
    return name


def volume_of(core, claim):
    return core.read_persistent_volume(claims(core)[claim].spec.volume_name)


def bindings(core):
    return {name: (it.status.phase, it.spec.volume_name) for name, it in claims(core).items()}


def test_disks_of_the_platform_are_retained_and_no_others(platform, core):
    ours = list(claims(core))
    make_claim(core, "scratch")

    platform.json("deploy", "--yes", "--only", "cluster")

    policies = {
        name: volume_of(core, name).spec.persistent_volume_reclaim_policy for name in claims(core)
    }
    delete_claim(core, "scratch")
    assert {HUB, ACCOUNTS} < set(ours)
    assert policies == dict.fromkeys(ours, "Retain") | {"scratch": "Delete"}


def test_claims_deleted_by_hand_are_reported_and_get_their_disks_back(platform, core):
    certificates, redis, before = named(core, "traefik"), named(core, "redis"), bindings(core)
    disk = volume_of(core, certificates).spec.csi.volume_handle
    for name in (certificates, HOME, HUB):
        delete_claim(core, name)
    core.delete_namespaced_persistent_volume_claim(redis, "dev")  # Its pod keeps it for now.

    refusal = platform.run("repot", "deploy", "--yes", "--only", "ingress", status=3).stderr
    assert f"retained ({disk}); run `repot recover`" in refusal
    assert certificates not in claims(core)

    platform.run("repot", "recover", "--yes")

    assert bindings(core) == before
    assert not claims(core)[redis].metadata.deletion_timestamp
    plan = platform.json("plan", "--only", "ingress", "--only", "storage", "--only", "services")
    assert plan["steps"] == []


def test_empty_claim_that_a_stateful_set_made_is_reported_and_left_alone(platform, core):
    redis = named(core, "redis")
    old = volume_of(core, redis)
    delete_claim(core, redis)
    assert eventually(lambda: bindings(core).get(redis, [None])[0] == "Bound")
    before = bindings(core)

    said = platform.run("repot", "recover", "--yes").stderr

    assert f"What it held is on the disk {old.spec.csi.volume_handle}" in said
    assert bindings(core) == before
    assert core.read_persistent_volume(old.metadata.name).status.phase == "Released"


def test_disk_that_a_deploy_lets_go_is_kept_and_a_share_is_bound_again(platform, cluster, core):
    certificates, only = named(core, "traefik"), ("--only", "ingress", "--only", "storage")
    old = volume_of(core, certificates)
    start_reader(cluster, core, HOME)
    for name in (certificates, HOME):
        delete_claim(core, name)
    refused = platform.json("plan", *only, status=3)

    said = platform.run("repot", "deploy", "--yes", *only, *consent(refused)).stderr

    assert f"The disk {old.spec.csi.volume_handle}, which the claim {certificates} had" in said
    assert core.read_persistent_volume(old.metadata.name).status.phase == "Released"
    assert bindings(core)[HOME] == ("Bound", HOME)
    for name in (certificates, HOME):
        assert eventually(lambda name=name: is_in_use(core, name))


def is_in_use(core, claim):
    return any(pod.status.phase == "Running" for pod in pods_mounting(core, claim))
