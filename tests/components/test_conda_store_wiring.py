"""The config's keys for conda-store and Dask Gateway reach what is declared."""

from tests.components.mounted import settings_in
from tests.components.services_stack import parts_of

SECRET = "kubernetes:core/v1:Secret"
PROFILE = {
    "worker_cores": 1.5,
    "worker_cores_limit": 2,
    "worker_memory": "1G",
    "worker_memory_limit": "2G",
    "worker_extra_pod_config": {"nodeSelector": {"kind": "gpu"}},
}
CHANGES = {
    "conda_store": {
        "default_namespace": "lab",
        "extra_config": "pass",
        "extra_settings": {"CondaStore": {"default_uid": 7}},
        "image": "example.com/store",
        "image_tag": "v2",
        "worker": {"max_workers": 3, "resources": {"cpu_guarantee": 0.5, "mem_limit": None}},
    },
    "default_images.dask_worker": "example.com:5000/dask:v3",
    "environments": {"geo.yaml": {"name": "geo", "dependencies": [{"pip": ["gdal"]}]}},
    "profiles.dask_worker": {"GPU": PROFILE},
    "storage.conda_store": "30Gi",
}


def test_every_key_has_its_effect(declare, write_config):
    declared = parts_of(declare, write_config(changes=CHANGES), "conda-store", "dask-gateway")

    store = settings_in(declared[SECRET, "conda-store-settings"])
    assert (store["default-namespace"], store["extra-config"]) == ("lab", "pass")
    assert store["extra-settings"]["CondaStore"] == {"default_uid": 7}
    worker = declared["kubernetes:apps/v1:Deployment", "conda-store-worker"].plain["spec"]
    builder = worker["template"]["spec"]["containers"][0]
    assert (worker["replicas"], builder["image"]) == (3, "example.com/store:v2")
    assert builder["resources"] == {
        "limits": {"cpu": "2"},
        "requests": {"cpu": "500m", "memory": "4Gi"},
    }
    assert declared["kubernetes:core/v1:ConfigMap", "conda-store-environments"].plain["data"] == {
        "geo.yaml": '"channels": null\n"dependencies":\n- "pip":\n  - "gdal"\n"name": "geo"\n'
    }
    disk = declared["kubernetes:core/v1:PersistentVolumeClaim", "conda-store-disk"].plain["spec"]
    assert disk["resources"]["requests"]["storage"] == "30Gi"
    dask = settings_in(declared[SECRET, "dask-gateway-settings"])
    assert dask["profiles"] == {"GPU": {**PROFILE, "worker_threads": 1}}
    assert dask["cluster-image"] == {"name": "example.com:5000/dask", "tag": "v3"}
    assert dask["default-conda-store-namespace"] == "lab"
    assert dask["conda-store-api-token"] == store["service-tokens-mapping"]["dask-gateway"]
