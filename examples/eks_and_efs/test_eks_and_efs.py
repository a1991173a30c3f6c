from pathlib import Path

from repot import testing


def test_protected_file_system_is_in_the_subnets_of_the_cluster():
    declared = testing.run(Path(__file__).parent, config={"aws:region": "us-west-2"})

    subnets = declared.one("aws:eks/cluster:Cluster").inputs["vpcConfig"]["subnetIds"]
    assert subnets == ["us-west-2a-id", "us-west-2b-id"]
    assert sorted(target.inputs["subnetId"] for target in declared.all("MountTarget")) == subnets
    assert declared.one("FileSystem").protect
