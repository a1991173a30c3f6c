"""`recover`, from a damaged state or cluster to the one that results."""

import pytest

import repot
from repot.model.properties import label
from repot.state.edits import without_resources
from tests.memory.cluster import CLAIMS

HOME_DISK = "nfs-server-nfs-storage"


def kinds(repairs):
    return [repair.kind for repair in repairs]


def test_sound_deployment_needs_no_repair(platform):
    assert repot.recover(platform.config) == []
    assert platform.world.history == []


def test_deleted_claim_is_bound_to_its_retained_disk_again(platform):
    disk = platform.cluster.disk_of(HOME_DISK)
    platform.cluster.delete((CLAIMS, "dev", HOME_DISK))

    assert kinds(repot.recover(platform.config, dry_run=True)) == ["volume"]
    assert HOME_DISK not in platform.cluster.names(CLAIMS)
    repot.recover(platform.config)

    assert platform.cluster.disk_of(HOME_DISK) == disk


def test_data_that_plain_pulumi_dropped_from_state_blocks_a_deploy_and_is_put_back(platform):
    checkpoint, secrets = platform.checkpoint("identity"), platform.secrets()
    (urn,) = (it for it in platform.state("identity").data if label(it).endswith("bot-password"))
    checkpoint["resources"] = without_resources(checkpoint["resources"], [urn])

    with pytest.raises(repot.RefusedError, match="repot recover"):
        platform.deploy()
    repot.recover(platform.config)

    assert platform.secrets() == secrets


def test_data_that_a_crash_left_unprotected_is_protected_again(platform):
    for entry in platform.checkpoint("storage")["resources"]:
        entry.pop("protect", None)

    assert kinds(repot.recover(platform.config)) == ["protection"]
    assert platform.state("storage").exposed == []


def test_unfinished_deletion_blocks_a_teardown_until_state_agrees_with_the_cluster(platform):
    wanted = "Deployment/dask-gateway-server"
    (entry,) = (
        it for it in platform.checkpoint("services")["resources"] if label(it["urn"]) == wanted
    )
    platform.checkpoint("services")["pending_operations"] = [
        {"type": "deleting", "resource": entry}
    ]
    platform.cluster.delete(("deployments", "dev", "nebari-daskgateway-gateway"))

    with pytest.raises(repot.RefusedError, match="repot recover"):
        repot.destroy(platform.config, keep_data=True)
    assert kinds(repot.recover(platform.config)) == ["operation"]

    assert platform.state("services").pending == ()
    assert wanted not in platform.labels("services")


def test_emptied_state_is_restored_from_its_newest_backup(platform):
    secrets = platform.secrets()
    platform.checkpoint("identity")["resources"] = []
    with pytest.raises(repot.RefusedError, match="repot recover"):
        platform.deploy()

    # The next round would read from Keycloak whatever the backup lacks.
    with pytest.raises(repot.DeclinedError):
        repot.recover(platform.config, confirm=lambda repairs: kinds(repairs) == ["restore"])

    assert platform.secrets() == secrets
