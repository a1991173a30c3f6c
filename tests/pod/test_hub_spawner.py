"""How the spawner joins its lists. A small class stands in for KubeSpawner."""

import asyncio
import importlib
import sys
from unittest import mock

import pytest
from kubernetes.client import V1Container, V1Toleration, V1Volume, V1VolumeMount

MODULE = "repot.components.services.jupyterhub.pod.repot_hub.spawner"
FIREWALL = {"name": "firewall", "image": "ours"}
HOME = {
    "init_containers": [FIREWALL, {"name": "prepare"}],
    "extra_pod_config": {"volumes": [{"name": "home"}]},
    "extra_container_config": {"volumeMounts": [{"name": "home", "mountPath": "/home/ada"}]},
}


class KubeSpawner:
    def __init__(self, overrides, **from_chart):
        self.overrides, self.first_init_containers = overrides, [FIREWALL]
        self.extra_pod_config, self.extra_container_config = {}, {}
        self.volumes, self.volume_mounts, self.init_containers, self.tolerations = [], [], [], []
        vars(self).update(from_chart)

    async def load_user_options(self):
        for override in self.overrides:
            self._apply_overrides(override)

    def _apply_overrides(self, override):
        vars(self).update(override)

    def _expand_all(self, value):
        return value


@pytest.fixture(scope="module")
def load():
    libraries = {"kubespawner": mock.Mock(KubeSpawner=KubeSpawner), "traitlets": mock.Mock()}
    with mock.patch.dict(sys.modules, libraries):
        spawner_class = importlib.import_module(MODULE).AddingSpawner

    def loaded(*overrides, **from_chart):
        spawner = spawner_class(overrides, **from_chart)
        asyncio.run(spawner.load_user_options())
        return spawner

    return loaded


def test_kubernetes_objects_join_the_lists_and_cannot_displace_the_platforms_entries(load):
    blocker, data = V1Container(name="block-cloud-metadata"), V1Volume(name="data")
    mount, toleration = V1VolumeMount(name="data", mount_path="/data"), V1Toleration(key="gpu")

    spawner = load(
        HOME,
        init_containers=[blocker, V1Container(name="firewall")],
        volumes=[data, V1Volume(name="home")],
        volume_mounts=[mount, V1VolumeMount(name="data", mount_path="/home/ada/")],
        tolerations=[toleration],
    )

    assert spawner.init_containers == [*HOME["init_containers"], blocker]
    assert spawner.extra_pod_config["volumes"] == [{"name": "home"}, data]
    assert spawner.extra_container_config["volumeMounts"][1:] == [mount]
    assert spawner.tolerations == [toleration]


def test_lists_that_are_given_as_mappings_join_in_the_order_of_their_keys(load):
    choice = {"init_containers": {"2": {"name": "b"}, "1": {"name": "a"}, "3": None}}

    spawner = load(
        HOME,
        choice,
        volumes={"data": {"name": "data", "empty_dir": {}}},
        volume_mounts={"0-data": {"name": "data", "mount_path": "/data"}},
        tolerations={"gpu": {"key": "gpu"}},
    )

    assert [each["name"] for each in spawner.init_containers] == ["firewall", "prepare", "a", "b"]
    assert spawner.extra_pod_config["volumes"][1] == {"name": "data", "emptyDir": {}}
    assert spawner.extra_container_config["volumeMounts"][1]["mountPath"] == "/data"
    assert spawner.tolerations == [{"key": "gpu"}]


@pytest.mark.parametrize(
    "overrides",
    [[], [{"init_containers": []}], [{"init_containers": [{"name": "a"}, {"name": "firewall"}]}]],
)
def test_the_firewall_runs_first_with_profiles_that_are_not_the_platforms(load, overrides):
    assert load(*overrides).init_containers[0] == FIREWALL
