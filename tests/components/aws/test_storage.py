from tests.components.aws.declared import UNUSUAL, of_kind


def test_the_home_volume_waits_for_a_mount_target_in_each_zone(replay, usual):
    storage = replay("storage", {}, usual)

    [volume], targets = of_kind(storage, "PersistentVolume"), of_kind(storage, "MountTarget")
    assert {each.name: each.plain["subnetId"] for each in targets} == {
        "efs-us-west-2a": "cluster-us-west-2a-id",
        "efs-us-west-2b": "cluster-us-west-2b-id",
    }
    assert volume.plain["spec"]["nfs"]["server"] == "fs.example.com"
    assert {each.urn for each in targets} <= set(volume.dependencies)
    assert storage["aws:efs/fileSystem:FileSystem", "efs"].protect


def test_nfs_storage_makes_nothing_on_aws(replay, unusual):
    assert not [each for each in replay("storage", UNUSUAL, unusual) if "aws" in each.type]
